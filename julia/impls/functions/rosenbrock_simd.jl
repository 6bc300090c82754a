include("blocks.jl")

function forward(x::AbstractVector{T}) where {T}
    total = 0.0
    for block in blocks(length(x) - 1)
        part = zero(T)
        @inbounds @simd for i in block
            distance, valley = 1 - x[i], muladd(-x[i], x[i], x[i + 1])
            part += muladd(distance, distance, 100 * valley * valley)
        end
        total += part
    end
    return T(total)
end
