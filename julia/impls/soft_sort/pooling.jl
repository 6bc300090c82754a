# Pool adjacent violators, on one row. Nothing here allocates, so it runs in a GPU kernel too.
# Sums are Float64: in Float32, adding and removing the weights can change the blocks.

using Base: @propagate_inbounds

weight(i, n, strength) = (n - i + 1) / Float64(strength)

"""
Fits a non-increasing sequence to sorted + weights, and returns the number of blocks. Block b has
the value `means[b]` and stops at `stops[b]`. Equal neighbours are pooled, as SciPy pools them.
"""
@propagate_inbounds function pool!(means, stops, sorted, strength)
    n, blocks = length(sorted), 0
    for i in 1:n
        total = mean = sorted[i] + weight(i, n, strength)
        while blocks > 0 && means[blocks] <= mean
            before = blocks > 1 ? stops[blocks - 1] : 0
            total += means[blocks] * (stops[blocks] - before)
            mean = total / (i - before)
            blocks -= 1
        end
        blocks += 1
        means[blocks], stops[blocks] = mean, i
    end
    return blocks
end

@propagate_inbounds function write_result!(y, means, stops, blocks, strength)
    start = 1
    for block in 1:blocks
        for i in start:stops[block]
            y[i] = means[block] - weight(i, length(y), strength)
        end
        start = stops[block] + 1
    end
end

"Averages `incoming` within each block, and sends it to the positions that `order` took from."
@propagate_inbounds function write_gradient!(dx, incoming, order, stops, blocks)
    start = 1
    for block in 1:blocks
        members = start:stops[block]
        total = 0.0
        for i in members
            total += incoming[i]
        end
        for i in members
            dx[order[i]] = total / length(members)
        end
        start = stops[block] + 1
    end
end
