include("../simd_math.jl")
include("ackley_sums.jl")
include("blocks.jl")

function sums(x::AbstractVector{T}) where {T}
    all_squares = all_cosines = 0.0
    for block in blocks(length(x))
        squares = cosines = zero(T)
        @inbounds @simd for i in block
            squares += x[i] * x[i]
            cosines += SimdMath.cos2pi(x[i])
        end
        all_squares += squares
        all_cosines += cosines
    end
    return all_squares, all_cosines
end

forward(x) = from_sums(x, sums(x)...)

with_output(x, incoming) = x, incoming, similar(x)

function gradient(x, incoming, dx)
    squares, cosines = sums(x)
    a, b = slopes(x, squares, cosines, incoming)
    @inbounds @simd ivdep for i in eachindex(x, dx)
        dx[i] = a * x[i] + b * SimdMath.sin2pi(x[i])
    end
    return from_sums(x, squares, cosines), dx
end
