# Sorts that have no branch for the data to mispredict.

const SHORT = 128 # up to here, n² comparisons in SIMD beat a radix sort's passes
const LANES = 16

"Floats as unsigned integers in the same order. Adding zero makes −0 and 0 equal."
@inline function key(v::T) where {T}
    bits = reinterpret(Unsigned, v + zero(T))
    return ifelse(signbit(v + zero(T)), ~bits, bits | Base.sign_mask(T))
end

@inline function value(::Type{T}, key) where {T}
    mask = Base.sign_mask(T)
    return reinterpret(T, ifelse(key >= mask, key - mask, ~key))
end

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

"Wider digits make fewer passes, and more counters to add up."
digit_bits(n) = n > 2000 ? Val(11) : Val(8)
counters(K, ::Val{BITS}) where {BITS} = cld(8 * sizeof(K), BITS) << BITS

@inline function counter(key, place, bits)
    return (place << bits) + (key >> (bits * place)) % Int32 & ((1 << bits) - 1) + 1
end

"A digit at a time, the lowest first. Returns whichever of `items` and `spare` holds the result."
function radix_sort!(
    key_of,
    items,
    spare,
    keys::Vector{K},
    counts,
    ::Val{BITS},
) where {K, BITS}
    places = 0:(cld(8 * sizeof(K), BITS) - 1)
    fill!(counts, 0)
    @inbounds for each in keys, place in places
        counts[counter(each, place, BITS)] += Int32(1)
    end
    @inbounds for place in places
        before = Int32(0)
        for d in (place << BITS) .+ (1:(1 << BITS))
            counts[d], before = before, before + counts[d]
        end
        for item in items
            spare[counts[counter(key_of(item), place, BITS)] += Int32(1)] = item
        end
        items, spare = spare, items
    end
    return items
end

"Batcher's odd-even merge sort, on every row at once: each step is SIMD down two columns."
function network_sort!(y)
    n, merged = size(y, 2), 1
    while merged < n
        gap = merged
        while gap > 0
            for start in (gap % merged):(2 * gap):(n - gap - 1), i in start:(
                        min(start + gap, n - gap) - 1
                    )

                xor(i, i + gap) < 2 * merged && order_columns!(y, i + 1, i + gap + 1)
            end
            gap ÷= 2
        end
        merged *= 2
    end
    return y
end

@inline function order_columns!(y, left, right)
    @inbounds @simd ivdep for row in axes(y, 1)
        a, b = y[row, left], y[row, right]
        y[row, left], y[row, right] = ifelse(b < a, b, a), ifelse(b < a, a, b)
    end
end
