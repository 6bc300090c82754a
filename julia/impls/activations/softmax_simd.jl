# The softmax family on an array seen as width × n × count, where n is the axis. A width of 1 makes
# each line along the axis contiguous. Otherwise the inner loops run across the lines.

include("../simd_math.jl")

using Base.FastMath: max_fast

function layout(x, axis)
    n = size(x, axis)
    width = n == 1 ? length(x) : prod(size(x, d) for d in 1:(axis - 1); init = 1)
    return width, n, length(x) ÷ (width * n)
end

"A vector that is kept between calls. With short lines, collecting it would cost more than the work."
function kept(name, ::Array{T}, n) where {T}
    return resize!(get!(Vector{T}, task_local_storage(), (name, T))::Vector{T}, n)
end

function along_lines!(y, x::Matrix{T}, sign, logarithm) where {T}
    @inbounds for k in axes(x, 2)
        peak, total = typemin(T), zero(T)
        @simd for j in axes(x, 1)
            peak = max_fast(peak, sign * x[j, k])
        end
        @simd ivdep for j in axes(x, 1)
            total += y[j, k] = SimdMath.exp(sign * x[j, k] - peak)
        end
        last = logarithm ? SimdMath.log(total) : inv(total)
        @simd ivdep for j in axes(x, 1)
            y[j, k] = logarithm ? (x[j, k] - peak) - last : y[j, k] * last
        end
    end
end

function across_lines!(y, x::Array{T, 3}, sign, logarithm) where {T}
    peaks, totals = kept(:peaks, x, size(x, 1)), kept(:totals, x, size(x, 1))
    @inbounds for k in axes(x, 3)
        fill!(peaks, typemin(T))
        fill!(totals, 0)
        for j in axes(x, 2)
            @simd ivdep for i in axes(x, 1)
                peaks[i] = max_fast(peaks[i], sign * x[i, j, k])
            end
        end
        for j in axes(x, 2)
            @simd ivdep for i in axes(x, 1)
                totals[i] += y[i, j, k] = SimdMath.exp(sign * x[i, j, k] - peaks[i])
            end
        end
        @simd ivdep for i in axes(x, 1)
            totals[i] = logarithm ? SimdMath.log(totals[i]) : inv(totals[i])
        end
        for j in axes(x, 2)
            @simd ivdep for i in axes(x, 1)
                y[i, j, k] = logarithm ?
                    (x[i, j, k] - peaks[i]) - totals[i] :
                    y[i, j, k] * totals[i]
            end
        end
    end
end

"What a line's total sums, and then the gradient, from the result y and the incoming gradient g."
@inline term(y, g, logarithm) = logarithm ? g : g * y
@inline function slope(y, g, total, sign, logarithm)
    return logarithm ? g - SimdMath.exp(y) * total : sign * y * (g - total)
end

function pull_along_lines!(dx, y::Matrix{T}, g, sign, logarithm) where {T}
    @inbounds for k in axes(y, 2)
        total = zero(T)
        @simd for j in axes(y, 1)
            total += term(y[j, k], g[j, k], logarithm)
        end
        @simd ivdep for j in axes(y, 1)
            dx[j, k] = slope(y[j, k], g[j, k], total, sign, logarithm)
        end
    end
end

function pull_across_lines!(dx, y, g, sign, logarithm)
    totals = kept(:totals, y, size(y, 1))
    @inbounds for k in axes(y, 3)
        fill!(totals, 0)
        for j in axes(y, 2)
            @simd ivdep for i in axes(y, 1)
                totals[i] += term(y[i, j, k], g[i, j, k], logarithm)
            end
        end
        for j in axes(y, 2)
            @simd ivdep for i in axes(y, 1)
                dx[i, j, k] = slope(y[i, j, k], g[i, j, k], totals[i], sign, logarithm)
            end
        end
    end
end

"Calls whichever of the two loops suits the axis, and returns the first array."
function by_lines!(along!::A, across!::B, arrays, axis, sign, logarithm) where {A, B}
    out = first(arrays)
    width, n, count = layout(out, axis)
    if width == 1
        along!(map(a -> reshape(a, n, count), arrays)..., eltype(out)(sign), logarithm)
    else
        across!(
            map(a -> reshape(a, width, n, count), arrays)...,
            eltype(out)(sign),
            logarithm,
        )
    end
    return out
end

normalise!(arrays, rest...) = by_lines!(along_lines!, across_lines!, arrays, rest...)
pull!(arrays, rest...) = by_lines!(pull_along_lines!, pull_across_lines!, arrays, rest...)

softmax!(f, p, x, axis) = normalise!((p, x), axis, f(1), false)
log_softmax!(y, x, axis) = normalise!((y, x), axis, 1, true)
pull_softmax!(f, dx, p, incoming, axis) = pull!((dx, p, incoming), axis, f(1), false)
pull_log_softmax!(dx, y, incoming, axis) = pull!((dx, y, incoming), axis, 1, true)

include("softmax.jl")
