# Soft sorting into kept buffers.

include("pooling.jl")
include("sorts.jl")

struct Space{T, K}
    sorted::Vector{T}
    keys::Vector{K}
    spare_keys::Vector{K}
    order::Vector{Int32}
    spare::Vector{Int32}
    counts::Vector{Int32}
    weights::Vector{Float64}
    means::Vector{Float64}
    edges::Vector{Int32}
end

"Buffers that the sort has no use for are left empty."
function Space(x::Matrix{T}, with_order) where {T}
    n, K = size(x, 2), Base.uinttype(T)
    used = with_order || size(x, 1) < LANES ? n : 0
    indices = with_order || used <= SHORT ? used : 0
    keys = zeros(K, used), zeros(K, used - indices)
    counts = zeros(Int32, used <= SHORT ? used : counters(K, digit_bits(n)))
    sorting = zeros(T, used), keys..., zeros(Int32, indices), zeros(Int32, indices), counts
    return Space(sorting..., zeros(n), zeros(n), zeros(Int32, n + 1))
end

with_outputs(x, strength) = x, strength, similar(x), Space(x, false)
with_outputs(x, strength, incoming) = x,
    strength,
    incoming,
    similar(x),
    similar(x),
    Space(x, true)

"Fills `space.sorted`, and `space.order` too if `with_order`. That order is stable."
function sort_row!(space, row, with_order)
    (; sorted, keys, spare_keys, order, spare, counts) = space
    map!(key, keys, row)
    bits = digit_bits(length(keys))
    if length(keys) <= SHORT
        rank_sort!(order, keys, spare, counts)
    elseif with_order
        order .= Int32(1):Int32(length(keys))
        copyto!(
            order,
            radix_sort!(i -> @inbounds(keys[i]), order, spare, keys, counts, bits),
        )
    else
        in_order = radix_sort!(identity, keys, spare_keys, keys, counts, bits)
        return sorted .= value.(eltype(sorted), in_order)
    end
    @inbounds for i in eachindex(order)
        sorted[i] = value(eltype(sorted), keys[order[i]])
    end
    return sorted
end

function for_pooling!((; weights, means, edges), strength)
    weights .= weight.(eachindex(weights), length(weights), strength)
    return weights, fill!(means, 0), fill!(edges, 0)
end

"As `pool!`, several times faster with its weights ready. Block b follows `edges[b]`."
function pool_row!(y, means, edges, sorted, weights)
    blocks = 0
    @inbounds for i in eachindex(sorted)
        total = mean = sorted[i] + weights[i]
        while blocks > 0 && means[blocks] <= mean
            total += means[blocks] * (edges[blocks + 1] - edges[blocks])
            mean = total / (i - edges[blocks])
            blocks -= 1
        end
        blocks += 1
        means[blocks], edges[blocks + 1] = mean, i
    end
    @inbounds for block in 1:blocks, i in (edges[block] + 1):edges[block + 1]
        y[i] = means[block] - weights[i]
    end
    return blocks
end

function forward(x, strength, y, space)
    weights, means, edges = for_pooling!(space, strength)
    together = size(x, 1) >= LANES
    together && network_sort!(copyto!(y, x))
    @inbounds @views for row in axes(x, 1)
        sorted = together ? y[row, :] : sort_row!(space, x[row, :], false)
        pool_row!(y[row, :], means, edges, sorted, weights)
    end
    return y
end

function gradient(x, strength, incoming, y, dx, space)
    weights, means, edges = for_pooling!(space, strength)
    @inbounds @views for row in axes(x, 1)
        sorted = sort_row!(space, x[row, :], true)
        blocks = pool_row!(y[row, :], means, edges, sorted, weights)
        write_gradient!(dx[row, :], incoming[row, :], space.order, edges[2:end], blocks)
    end
    return y, dx
end

plain_sort(x, rest...) = sort(x; dims = 2)
