# Ackley's function on the standard library. Loops sum in Float64, which costs nothing beside the
# cosine and keeps a long Float32 sum accurate.

include("ackley_sums.jl")

function loop(x::AbstractVector{T}) where {T}
    squares = cosines = 0.0
    for v in x
        squares += v * v
        cosines += cos(T(2π) * v)
    end
    return from_sums(x, squares, cosines)
end

function loop_gradient(x::AbstractVector{T}, incoming) where {T}
    squares = cosines = 0.0
    dx = similar(x)
    for i in eachindex(x)
        dx[i], cosine = sincos(T(2π) * x[i])
        squares += x[i] * x[i]
        cosines += cosine
    end
    a, b = slopes(x, squares, cosines, incoming)
    @. dx = a * x + b * dx
    return from_sums(x, squares, cosines), dx
end

wave(v) = cos(oftype(v, 2π) * v)

array(x) = from_sums(x, sum(abs2, x), sum(wave, x))

function array_gradient(x, incoming)
    squares, cosines = sum(abs2, x), sum(wave, x)
    a, b = slopes(x, squares, cosines, incoming)
    τ = eltype(x)(2π)
    return from_sums(x, squares, cosines), @. a * x + b * sin(τ * x)
end
