using LoopVectorization

include("matrix_test.jl")

function forward(x, n)
    a, b = factors(x, n)
    c = a * b
    # Through x itself, since @turbo cannot index a reshaped view.
    flat, offset = vec(c), n^2
    @turbo for i in eachindex(flat)
        flat[i] = log(flat[i] + x[i] - x[offset + i])
    end
    return c
end
