# Runs the including file's `steps(emit, inputs...)` as a Libtask task. `steps` must call `emit`
# itself: Libtask silently drops a `produce` in a callee that is not inlined.

using Libtask: TapedTask, consume, produce

include("tasks.jl")

build(inputs...) = TapedTask(nothing, steps, produce, inputs...)

function drain(inputs...)
    task = build(inputs...)
    return collect_after(consume(task), task)
end

# Apart from `drain`, so that the loop is compiled for the concrete types of value and task.
function collect_after(first::T, task) where {T}
    values = [first]
    while (value = consume(task)) !== nothing
        push!(values, value::T)
    end
    return values
end

endless(inputs...) = (TapedTask(nothing, count_up, produce),)
resume(task) = consume(task)

function suspended(inputs...)
    task = build(inputs...)
    consume(task)
    return (task,)
end

duplicate(task) = copy(task)
