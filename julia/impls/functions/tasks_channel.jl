# Runs the including file's `steps(emit, inputs...)` as a task behind an unbuffered Channel.
# Julia's own tasks cannot be copied.

include("tasks.jl")

function drain(inputs...)
    channel = Channel{handed_out(inputs...)}() do out
        steps(Base.Fix1(put!, out), inputs...)
    end
    return collect(channel)
end

# The task is left unscheduled: like a new generator or TapedTask, it has run nothing yet.
function build(inputs...)
    out = Channel{handed_out(inputs...)}()
    return out, Task(() -> steps(Base.Fix1(put!, out), inputs...))
end

endless(inputs...) = (Channel{Int}(out -> count_up(Base.Fix1(put!, out))),)
resume(channel) = take!(channel)
