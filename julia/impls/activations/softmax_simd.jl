include("simd.jl")

"""
Sets `totals` to `op` over each slice of a before × n × after array, where `term(at, slice)` gives
the term at a linear index. Whichever axis is contiguous, the inner loop runs along it.
"""
@inline function fold!(term::F, op::G, totals, (before, n, after)) where {F, G}
    @inbounds for k in 0:(after - 1)
        if before == 1
            total = totals[k + 1]
            @simd ivdep for j in 1:n
                total = op(total, @inline term(k * n + j, k + 1))
            end
            totals[k + 1] = total
        else
            for j in 0:(n - 1)
                @simd ivdep for i in 1:before
                    at, slice = (k * n + j) * before + i, k * before + i
                    totals[slice] = op(totals[slice], @inline term(at, slice))
                end
            end
        end
    end
    return totals
end

"Writes exp(f(x) − peak) to `out`, and returns each slice's peak and total."
function shifted_exponentials!(f::F, out, x, axis) where {F}
    before, n = prod(size(x, d) for d in 1:(axis - 1); init = 1), size(x, axis)
    layout = (before, n, length(x) ÷ (before * n))
    slices = ntuple(d -> d == axis ? 1 : size(x, d), ndims(x))
    peaks = fill(typemin(eltype(x)), slices)
    fold!((at, _) -> f(@inbounds x[at]), Base.FastMath.max_fast, peaks, layout)
    totals = fold!(+, zero(peaks), layout) do at, slice
        return @inbounds out[at] = Primitives.exp(f(x[at]) - peaks[slice])
    end
    return peaks, totals
end

exponentials!(y, x) = y .= Primitives.exp.(x)

function softmax!(f::F, out, x, axis) where {F}
    _, totals = shifted_exponentials!(f, out, x, axis)
    return out .*= map!(inv, totals, totals)
end

function log_softmax!(out, x, axis)
    peaks, totals = shifted_exponentials!(identity, out, x, axis)
    return out .= (x .- peaks) .- map!(log, totals, totals)
end

include("softmax.jl")
