include("rosenbrock.jl")
include("tasks_libtask.jl")
