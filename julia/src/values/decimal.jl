"Python's decimals, with every digit. Julia has none of its own, and reads one as a fraction."
struct DecimalKind <: Kind end
KINDS["decimal"] = DecimalKind()

function read_value(::DecimalKind, description::Message, @nospecialize(upload))
    text = description["text"]::String
    occursin('E', text) || return parse(Float64, text) # infinite or NaN
    digits, exponent = split(text, 'E')
    places = length(digits) - something(findfirst('.', digits), length(digits))
    scale = (big(10) // 1)^(parse(Int, exponent) - places)
    return parse(BigInt, replace(digits, "." => "")) * scale
end
