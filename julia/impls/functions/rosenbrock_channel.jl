include("rosenbrock.jl")
include("tasks_channel.jl")

handed_out(x) = eltype(x)
