# Work of known size: equal passes over an array. Each pass needs the result of the one before, so
# none can be folded away, and the results converge, so extra passes leave the answer as it is.

const PASSES = 100

function in_place(x, shift)
    total = 0.0
    for v in x
        total += cos(v + shift)
    end
    return total / length(x)
end

function with_temporaries(x, shift)
    cosines = cos.(x .+ shift)
    return sum(cosines) / length(x)
end

# Never inlined, so that every count runs the same machine code.
@noinline function iterate_passes(pass::F, x, count) where {F}
    result = 0.0
    for _ in 1:count
        result = pass(x, result / 100)
    end
    return result
end

steady(x, extra) = iterate_passes(in_place, x, PASSES)

slowed(x, extra) = iterate_passes(in_place, x, PASSES + extra)

allocating(x, extra) = iterate_passes(with_temporaries, x, PASSES)

empty_call() = nothing
