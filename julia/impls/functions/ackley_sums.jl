# What every form of Ackley's function does once it has Σx² and Σcos(2πx).

function from_sums(x, squares, cosines)
    n = length(x)
    return eltype(x)(-20 * exp(-0.2 * sqrt(squares / n)) - exp(cosines / n) + 20 + ℯ)
end

"The factors a and b of the gradient a·x + b·sin(2πx)."
function slopes(x, squares, cosines, incoming)
    n = length(x)
    radius = sqrt(squares / n)
    a = 4 * exp(-0.2 * radius) / (n * radius)
    b = 2π * exp(cosines / n) / n
    return eltype(x)(incoming * a), eltype(x)(incoming * b)
end
