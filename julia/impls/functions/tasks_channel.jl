# Runs the including file's `steps(emit, inputs...)` as a task behind an unbuffered Channel.
# Julia's own tasks cannot be copied.

include("tasks.jl")

# The task is left unscheduled: like a new generator or TapedTask, it has run nothing yet.
# `nothing` marks the end. Iterating a Channel ends by an exception, which costs far more.
function build(inputs...)
    channel = Channel{Union{handed_out(inputs...), Nothing}}()
    task = Task() do
        try
            steps(Base.Fix1(put!, channel), inputs...)
        finally
            put!(channel, nothing)
        end
    end
    return channel, task
end

function drain(inputs...)
    channel, task = build(inputs...)
    schedule(task)
    values = handed_out(inputs...)[]
    while (value = take!(channel)) !== nothing
        push!(values, value)
    end
    wait(task)
    return values
end

endless(inputs...) = (Channel{Int}(out -> count_up(Base.Fix1(put!, out))),)
resume(channel) = take!(channel)
