"Returns the end of the left part and the start of the right."
Base.@propagate_inbounds function partition!(x, left, right)
    pivot = x[(left + right) >>> 1]
    while left <= right
        while x[left] < pivot
            left += 1
        end
        while x[right] > pivot
            right -= 1
        end
        if left <= right
            x[left], x[right] = x[right], x[left]
            left += 1
            right -= 1
        end
    end
    return right, left
end

function plain(x, low = 1, high = length(x))
    while low < high
        stop, start = partition!(x, low, high)
        low < stop && plain(x, low, stop)
        low = start
    end
    return nothing
end

function tuned(x, low = 1, high = length(x))
    while low < high
        stop, start = @inbounds partition!(x, low, high)
        low < stop && tuned(x, low, stop)
        low = start
    end
    return nothing
end
