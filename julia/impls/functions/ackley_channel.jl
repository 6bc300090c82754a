include("ackley_steps.jl")
include("tasks_channel.jl")

handed_out(x) = eltype(x)
