include("matrix_test.jl")
include("tasks_channel.jl")

handed_out(x, n) = Matrix{eltype(x)}
