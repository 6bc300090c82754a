# Soft sorting into kept buffers, with sorts that have no branch for the data to mispredict.

include("pooling.jl")

const SHORT = 128 # up to here, n² comparisons in SIMD beat a radix sort's passes
const LANES = 16

"Floats as unsigned integers in the same order. Adding zero makes −0 and 0 equal."
@inline function key(v::T) where {T}
    bits = reinterpret(Unsigned, v + zero(T))
    return ifelse(signbit(v + zero(T)), ~bits, bits | Base.sign_mask(T))
end

struct Space{T, K}
    sorted::Vector{T}
    keys::Vector{K}
    order::Vector{Int32}
    spare::Vector{Int32}
    counts::Vector{Int32}
end

function Space(x::Matrix{T}) where {T}
    n = size(x, 2)
    counts = zeros(Int32, n <= SHORT ? n : 256 * sizeof(T))
    keys = zeros(Base.uinttype(T), n)
    return Space(zeros(T, n), keys, zeros(Int32, n), zeros(Int32, n), counts)
end

with_outputs(x, strength) = x, strength, similar(x), Space(x)
with_outputs(x, strength, incoming) = x,
    strength,
    incoming,
    similar(x),
    similar(x),
    Space(x)

"A key's place is the number of smaller keys, and of equal ones before it."
function rank_sort!(order, keys, smaller, taken)
    n = length(keys)
    @inbounds for first in 1:LANES:n
        own = ntuple(lane -> @inbounds(keys[min(first + lane - 1, n)]), Val(LANES))
        below = ntuple(_ -> Int32(0), Val(LANES))
        for other in keys
            below = count_below(below, own, other)
        end
        for lane in 1:min(LANES, n - first + 1)
            smaller[first + lane - 1] = below[lane]
        end
    end
    fill!(taken, 0)
    @inbounds for (i, place) in enumerate(smaller)
        order[place + (taken[place + 1] += Int32(1))] = i % Int32
    end
    return order
end

@inline count_below(below, own, other) = ntuple(
    lane -> @inbounds(below[lane] + Int32(other < own[lane])),
    Val(LANES),
)

"Each of a key's bytes has 256 counters."
@inline counter(key, place) = 256 * (place - 1) + (key >> (8 * (place - 1))) % UInt8 + 1

"A byte at a time, the lowest first. The passes are even in number, so they end in `order`."
function radix_sort!(order, keys::Vector{K}, spare, counts) where {K}
    fill!(counts, 0)
    @inbounds for i in eachindex(keys)
        order[i] = i % Int32
        for place in 1:sizeof(K)
            counts[counter(keys[i], place)] += Int32(1)
        end
    end
    @inbounds for place in 1:sizeof(K)
        before = Int32(0)
        for d in (256 * place - 255):(256 * place)
            counts[d], before = before, before + counts[d]
        end
        for i in order
            spare[counts[counter(keys[i], place)] += Int32(1)] = i
        end
        order, spare = spare, order
    end
    return order
end

"Sorts a row stably and pools it. Returns the number of blocks."
function sort_and_pool!(means, stops, space, x, row, strength)
    (; sorted, keys, order, spare, counts) = space
    @inbounds for i in eachindex(keys)
        keys[i] = key(x[row, i])
    end
    if length(keys) <= SHORT
        rank_sort!(order, keys, spare, counts)
    else
        radix_sort!(order, keys, spare, counts)
    end
    @inbounds for i in eachindex(order)
        sorted[i] = x[row, order[i]]
    end
    return @inbounds pool!(means, stops, sorted, strength)
end

function forward(x, strength, y, space)
    means, stops = similar(space.order, Float64), similar(space.order)
    @inbounds @views for row in axes(x, 1)
        blocks = sort_and_pool!(means, stops, space, x, row, strength)
        write_result!(y[row, :], means, stops, blocks, strength)
    end
    return y
end

function gradient(x, strength, incoming, y, dx, space)
    means, stops = similar(space.order, Float64), similar(space.order)
    @inbounds @views for row in axes(x, 1)
        blocks = sort_and_pool!(means, stops, space, x, row, strength)
        write_result!(y[row, :], means, stops, blocks, strength)
        write_gradient!(dx[row, :], incoming[row, :], space.order, stops, blocks)
    end
    return y, dx
end

plain_sort(x, rest...) = sort(x; dims = 2)
