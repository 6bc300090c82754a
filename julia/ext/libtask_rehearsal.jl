# Runs a small task, so that the including module keeps Libtask's own compiler compiled.

using Libtask: TapedTask, consume, produce
using XBench: XBench

function running_sums(emit, x)
    total = zero(eltype(x))
    for value in x
        total += value > 0 ? sqrt(value) : value^2
        emit(total)
    end
    return nothing
end

function rehearse()
    task = TapedTask(nothing, running_sums, produce, [1.0, 2.0])
    consume(task)
    twin = copy(task)
    while consume(twin) !== nothing end
    return nothing
end

try
    XBench.remembering(rehearse)
catch
    # A user's project may hold a Libtask with another interface.
end
