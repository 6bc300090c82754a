using LoopVectorization

include("matrix_test.jl")

function forward(x, n)
    a, b = factors(x, n)
    c = a * b
    @turbo for j in 1:n, i in 1:n
        c[i, j] = log(c[i, j] + a[i, j] - b[i, j])
    end
    return c
end
