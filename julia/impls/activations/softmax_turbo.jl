using LoopVectorization

"Calls `rows!(out, x)` on matrices whose rows run along `axis`, and returns the whole output."
function along!(rows!::F, out, x, axis) where {F}
    before, n = prod(size(x, d) for d in 1:(axis - 1); init = 1), size(x, axis)
    if before == 1
        # The transpose tells @turbo that the rows themselves are contiguous.
        rows!(reshape(out, n, :)', reshape(x, n, :)')
    else
        out3, x3 = reshape(out, before, n, :), reshape(x, before, n, :)
        for k in axes(x3, 3)
            rows!(view(out3, :, :, k), view(x3, :, :, k))
        end
    end
    return out
end

"Writes exp(sign·x − peak) to `out`, and returns each row's peak and total."
function shifted_exponentials!(out, x, sign)
    peaks = fill(typemin(eltype(x)), size(x, 1))
    totals = zero(peaks)
    @turbo for j in axes(x, 2), i in axes(x, 1)
        peaks[i] = max(peaks[i], sign * x[i, j])
    end
    @turbo for j in axes(x, 2), i in axes(x, 1)
        e = exp(sign * x[i, j] - peaks[i])
        out[i, j] = e
        totals[i] += e
    end
    return peaks, totals
end

exponentials!(y, x) = vmap!(exp, y, x)

function softmax!(f::F, result, array, axis) where {F}
    return along!(result, array, axis) do out, x
        _, totals = shifted_exponentials!(out, x, f(one(eltype(x))))
        scales = map!(inv, totals, totals)
        @turbo for j in axes(out, 2), i in axes(out, 1)
            out[i, j] *= scales[i]
        end
    end
end

function log_softmax!(result, array, axis)
    return along!(result, array, axis) do out, x
        peaks, totals = shifted_exponentials!(out, x, one(eltype(x)))
        logs = vmap!(log, totals, totals)
        @turbo for j in axes(out, 2), i in axes(out, 1)
            out[i, j] = (x[i, j] - peaks[i]) - logs[i]
        end
    end
end

include("softmax_pull.jl")
include("softmax.jl")
