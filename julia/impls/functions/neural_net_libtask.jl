include("neural_net.jl")
include("tasks_libtask.jl")
