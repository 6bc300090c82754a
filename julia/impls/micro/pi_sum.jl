function series(n)
    total = 0.0
    for k in 1:n
        total += 1 / (k * k)
    end
    return total
end

function series_simd(n)
    total = 0.0
    # AVX2 converts 32-bit integers to floats, and not 64-bit ones.
    @simd for k in Int32(1):Int32(n)
        total += 1 / Float64(k)^2
    end
    return total
end

plain(lengths) = map(series, lengths)
tuned(lengths) = map(series_simd, lengths)
