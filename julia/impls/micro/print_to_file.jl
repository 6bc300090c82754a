using Printf

"Calls `use` on a temporary file. It has no name by then, so it ends with the process."
function with_file(use)
    path, file = mktemp(; cleanup = false)
    try
        rm(path)
        return use(file)
    finally
        close(file)
    end
end

function plain(n)
    return with_file() do file
        for i in 1:n
            @printf(file, "%d %d\n", i, i + 1)
        end
        return read(seekstart(file))
    end
end

"Writes `number` and then `ending` so that they stop before `stop`, and returns where they start."
function prepend_number!(text, stop, number::UInt32, ending)
    @noinline # or LLVM unrolls the caller's loop, and runs out of registers
    start = stop - 1
    @inbounds text[start] = ending
    while true
        start -= 1
        number, digit = divrem(number, UInt32(10))
        @inbounds text[start] = UInt8('0') + digit % UInt8
        number == 0 && return start
    end
end

function with_buffers(n)
    bytes = sum(i -> ndigits(i) + ndigits(i + 1) + 2, 1:n)
    return n, zeros(UInt8, bytes), zeros(UInt8, bytes)
end

function tuned(n, text, read_back)
    start = length(text) + 1
    for i in n:-1:1
        # backwards, since division gives the last digit first
        start = prepend_number!(text, start, (i + 1) % UInt32, UInt8('\n'))
        start = prepend_number!(text, start, i % UInt32, UInt8(' '))
    end
    return with_file() do file
        write(file, text)
        return read!(seekstart(file), read_back)
    end
end
