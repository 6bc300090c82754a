# Calls whose time depends on the collector or on a thread pool.

function temporaries(x)
    a, b = x[1:(end - 1)], x[2:end]
    return sum(100 * (b - a.^2).^2 + (1 .- a).^2)
end

product(a, b) = a * b
