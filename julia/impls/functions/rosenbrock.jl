term(a, b) = (1 - a)^2 + 100 * (b - a^2)^2

function loop(x::AbstractVector{T}) where {T}
    total = 0.0
    for i in 1:(length(x) - 1)
        total += term(x[i], x[i + 1])
    end
    return T(total)
end

array(x) = @views sum(term.(x[1:(end - 1)], x[2:end]))

# Not inlined, or Libtask would record each of its steps too.
steps(emit, x) = emit(@noinline loop(x))
