using Tullio

include("ackley_sums.jl")

# Tullio adds terms one after another, so Float32 sums are widened to stay accurate.
function sums(x)
    τ = eltype(x)(2π)
    @tullio squares := Float64(x[i]^2) grad = false
    @tullio cosines := Float64(cos($τ * x[i])) grad = false
    return squares, cosines
end

forward(x) = from_sums(x, sums(x)...)

function gradient(x, incoming)
    squares, cosines = sums(x)
    a, b = slopes(x, squares, cosines, incoming)
    τ = eltype(x)(2π)
    @tullio dx[i] := $a * x[i] + $b * sin($τ * x[i]) grad = false
    return from_sums(x, squares, cosines), dx
end
