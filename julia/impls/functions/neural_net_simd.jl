include("../simd_math.jl")

with_layers(w1, w2, w3, x) = w1, w2, w3, x, similar(x, size(w1, 1)), similar(x, size(w2, 1))

function layer!(y, w, x)
    fill!(y, 0)
    @inbounds for j in axes(w, 2)
        @simd ivdep for i in axes(w, 1)
            y[i] = muladd(w[i, j], x[j], y[i])
        end
    end
    @inbounds @simd for i in eachindex(y)
        v = y[i]
        y[i] = ifelse(v > 0, v, zero(v)) + SimdMath.log1p(SimdMath.exp(-abs(v)))
    end
    return y
end

function forward(w1, w2, w3, x, first, second)
    layer!(second, w2, layer!(first, w1, x))
    total = zero(eltype(x))
    @inbounds @simd for i in eachindex(w3, second)
        total += w3[i] * second[i]
    end
    return inv(1 + exp(-total))
end
