plain(numbers) = [parse(Int, string(number; base = 16); base = 16) for number in numbers]

const DIGITS = Vector{UInt8}("0123456789abcdef")

"Writes the digits at the end of `text`, and returns where they start."
@inline function write_hex!(text, number)
    start = length(text) + 1
    while true
        start -= 1
        @inbounds text[start] = DIGITS[(number & 15) + 1]
        number >>>= 4
        number == 0 && return start
    end
end

@inline function read_hex(text, start)
    number = 0
    for i in start:length(text)
        code = Int(@inbounds text[i])
        number = number << 4 | (code & 15 + 9 * (code >> 6)) # only letters have bit 6
    end
    return number
end

function tuned(numbers)
    text, parsed = Vector{UInt8}(undef, 16), similar(numbers)
    @inbounds for i in eachindex(numbers)
        parsed[i] = read_hex(text, write_hex!(text, numbers[i]))
    end
    return parsed
end
