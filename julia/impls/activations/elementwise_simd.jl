include("../simd_math.jl")

const Primitives = SimdMath

function elementwise!(f::F, y, x) where {F}
    @inbounds @simd ivdep for i in eachindex(y, x)
        y[i] = f(x[i])
    end
    return y
end

# One pass, in which the result and its slope share their exponential.
function with_slopes!(f::F, slope::S, y::Array, dx, x, incoming) where {F, S}
    @inbounds @simd ivdep for i in eachindex(y, dx, x, incoming)
        v = x[i]
        y[i] = result = f(v)
        dx[i] = incoming[i] * slope(v, result)
    end
    return y, dx
end

include("elementwise.jl")
