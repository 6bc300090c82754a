# Soft sorting into kept buffers, with sorts that have no branch for the data to mispredict.

include("pooling.jl")

const SHORT = 128 # up to here, n² comparisons in SIMD beat a radix sort's passes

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
    counts::Matrix{Int32}
    means::Vector{Float64}
    stops::Vector{Int}
end

function Space(x::Matrix{T}) where {T}
    n, K = size(x, 2), Base.uinttype(T)
    order, spare, counts = zeros(Int32, n), zeros(Int32, n), zeros(Int32, 256, sizeof(T))
    return Space(zeros(T, n), zeros(K, n), order, spare, counts, zeros(n), zeros(Int, n))
end

with_outputs(x, strength) = x, strength, similar(x), Space(x)
with_outputs(x, strength, incoming) = x,
    strength,
    incoming,
    similar(x),
    similar(x),
    Space(x)

"A key's place is the number of smaller keys, and of equal ones before it."
function rank_sort!(order, keys, taken)
    fill!(taken, 0)
    @inbounds for i in eachindex(keys)
        own, smaller = keys[i], Int32(0)
        @simd for j in eachindex(keys)
            smaller += Int32(keys[j] < own)
        end
        order[smaller + (taken[smaller + 1] += Int32(1))] = i % Int32
    end
    return order
end

@inline digit(key, place) = (key >> (8 * (place - 1))) % UInt8 + 1

"A byte at a time, the lowest first. The passes are even in number, so they end in `order`."
function radix_sort!(order, keys::Vector{K}, spare, counts) where {K}
    fill!(counts, 0)
    @inbounds for i in eachindex(keys)
        order[i] = i % Int32
        for place in 1:sizeof(K)
            counts[digit(keys[i], place), place] += Int32(1)
        end
    end
    @inbounds for place in 1:sizeof(K)
        before = Int32(0)
        for d in axes(counts, 1)
            counts[d, place], before = before, before + counts[d, place]
        end
        for i in order
            spare[counts[digit(keys[i], place), place] += Int32(1)] = i
        end
        order, spare = spare, order
    end
    return order
end

"Sorts a row stably and pools it. Returns the number of blocks."
function sort_and_pool!(space, x, row, strength)
    (; sorted, keys, order, spare) = space
    @inbounds for i in eachindex(keys)
        keys[i] = key(x[row, i])
    end
    if length(keys) <= SHORT
        rank_sort!(order, keys, spare)
    else
        radix_sort!(order, keys, spare, space.counts)
    end
    @inbounds for i in eachindex(order)
        sorted[i] = x[row, order[i]]
    end
    return @inbounds pool!(space.means, space.stops, sorted, strength)
end

function forward(x, strength, y, space)
    @inbounds @views for row in axes(x, 1)
        blocks = sort_and_pool!(space, x, row, strength)
        write_result!(y[row, :], space.means, space.stops, blocks, strength)
    end
    return y
end

function gradient(x, strength, incoming, y, dx, space)
    @inbounds @views for row in axes(x, 1)
        blocks = sort_and_pool!(space, x, row, strength)
        write_result!(y[row, :], space.means, space.stops, blocks, strength)
        write_gradient!(dx[row, :], incoming[row, :], space.order, space.stops, blocks)
    end
    return y, dx
end

plain_sort(x, rest...) = sort(x; dims = 2)
