# Code whose shares of the time are known by construction.

include("included.jl")

function operators(x)
    y = x.^1.7 # power
    y .-= 1
    return sum(y[1:10]) # after
end

function loops(x)
    total = 0.0
    for k in 1:3
        total += sum(v -> cos(v + k / 1000), x) # thrice
    end
    return total + sum(v -> cos(v + 0.002), x) # once
end

tiny(x) = cos(x[1]) + sin(x[2]) # tiny

function allocating(x)
    twice = vcat(x, x)               # twice
    return sum(twice) + sum(copy(x)) # single
end

function in_place(x)
    @assert x[1] > x[end]
    return sort!(x) # sort
end

elsewhere(x) = inlined(x)

function product(x)
    a = reshape(x, 400, :)
    return a * a' # product
end

scale = 2.0

function on_global(x)
    total = 0.0
    for v in x
        total += scale * v # global
    end
    return total
end

struct Spring
    stiffness::Real
end

const SPRINGS = [Spring(2.0)]

function on_field(x)
    total = 0.0
    for v in x
        total += SPRINGS[1].stiffness * v # field
    end
    return total
end

function on_captured(x)
    total = 0.0
    foreach(v -> total += v, x) # captured
    return total
end

function outer(x)
    a = reshape(x[1:10_000], 100, 100)
    for k in 1:99
        a[k:end, k:end] -= a[k:end, k] * a[k, k:end]' # outer
    end
    return a
end
