include("ackley_sums.jl")

"Ackley's loop, handing the running sum of squares to `emit` after each element."
function steps(emit, x::AbstractVector{T}) where {T}
    squares = cosines = 0.0
    for v in x
        squares += v * v
        cosines += cos(T(2π) * v)
        emit(T(squares))
    end
    return from_sums(x, squares, cosines)
end
