# Shared by both kinds of task.

"The task's own loop, called plainly."
plain(inputs...) = steps(identity, inputs...)

"Never ends and does no work, so that resuming it costs one produce and one consume."
function count_up(emit)
    count = 0
    while true
        emit(count += 1)
    end
end
