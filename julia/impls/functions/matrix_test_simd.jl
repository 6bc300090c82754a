using LinearAlgebra: mul!

include("../simd_math.jl")
include("matrix_test.jl")

with_output(x, n) = x, n, similar(x, n, n)

function forward(x, n, c)
    mul!(c, factors(x, n)...)
    @inbounds @simd ivdep for i in eachindex(c)
        c[i] = SimdMath.log(c[i] + x[i] - x[n^2 + i])
    end
    return c
end
