function escape_count(c, limit)
    z = c
    for count in 0:(limit - 1)
        abs2(z) > 4 && return count
        z = z * z + c
    end
    return limit
end

function plain(reals, imaginaries, limit)
    return [escape_count(complex(re, im), limit) for re in reals, im in imaginaries]
end

# A point that has escaped grows to infinity and then NaN, and so is never counted again.
function tuned(reals, imaginaries, limit)
    cx = [re for re in reals, _ in imaginaries]
    cy = [im for _ in reals, im in imaginaries]
    x, y, counts = copy(cx), copy(cy), zeros(Int, size(cx))
    for _ in 1:limit
        @inbounds @simd ivdep for i in eachindex(counts)
            xx, yy, xy = x[i] * x[i], y[i] * y[i], x[i] * y[i]
            counts[i] += xx + yy <= 4
            x[i], y[i] = xx - yy + cx[i], xy + xy + cy[i]
        end
    end
    return counts
end
