using LoopVectorization

include("ackley_sums.jl")
include("blocks.jl")

function sums(x::AbstractVector{T}) where {T}
    τ = T(2π)
    all_squares = all_cosines = 0.0
    for block in blocks(length(x))
        squares = cosines = zero(T)
        @turbo for i in block
            squares += x[i] * x[i]
            cosines += cos(τ * x[i])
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
    τ = eltype(x)(2π)
    @turbo for i in eachindex(x)
        dx[i] = a * x[i] + b * sin(τ * x[i])
    end
    return from_sums(x, squares, cosines), dx
end
