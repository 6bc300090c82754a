include("ackley_steps.jl")
include("tasks_libtask.jl")
