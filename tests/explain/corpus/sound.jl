# Well-written code. sound.py has the same functions.

using LinearAlgebra
using SparseArrays

function two_layers(x, w1, w2)
    hidden = x * w1
    hidden .= max.(hidden, 0.0)
    return hidden * w2
end

function dominant_mode(links, start)
    v, next = copy(start), similar(start)
    for _ in 1:10
        mul!(next, links, v)
        v .= next ./ norm(next)
    end
    return v
end

function ridge_fit(x, y)
    gram = x' * x
    gram[diagind(gram)] .+= 0.1
    return cholesky!(Symmetric(gram)) \ (x' * y)
end

function energy_levels(h)
    levels = eigvals!(Symmetric(h .+ h'))
    return levels .- levels[1]
end

function condition_number(a)
    singular = svdvals(a)
    return singular[1] / singular[end]
end

function logistic_orbit(steps)
    x, total = 0.3, 0.0
    for _ in 1:steps
        x = 3.5 * x * (1 - x)
        total += x
    end
    return total / steps
end

function low_pass(x)
    y = similar(x)
    level = 0.0
    @inbounds for i in eachindex(x)
        level += 0.05 * (x[i] - level)
        y[i] = level
    end
    return y
end

function mean_gap(x)
    total = 0.0
    for a in x
        @inbounds @simd for j in eachindex(x)
            total += abs(a - x[j])
        end
    end
    return total / length(x)^2
end

function duffing(steps)
    x, v, dt = 1.0, 0.0, 1.0e-4
    for _ in 1:steps
        v -= dt * (x + x * x * x)
        x += dt * v
    end
    return [x, v]
end

function warping_distance(a, b)
    cost = fill(1.0e300, length(b))
    @inbounds for i in eachindex(a)
        corner, left = i == 1 ? 0.0 : 1.0e300, 1.0e300
        for j in eachindex(b)
            above = cost[j]
            left = abs(a[i] - b[j]) + @fastmath min(min(corner, above), left)
            corner, cost[j] = above, left
        end
    end
    return cost[end]
end
