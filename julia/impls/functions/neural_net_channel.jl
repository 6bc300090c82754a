include("neural_net.jl")
include("tasks_channel.jl")

handed_out(w1, w2, w3, x) = eltype(x)
