"Fractions, spelt as `numerator/denominator` in hexadecimal."
struct FractionKind <: Kind end
KINDS["fraction"] = FractionKind()

function write_value(value::Rational, file::IO, path::String)
    isfinite(value) || return write_value(Float64(value), file, path)
    above, below = string(numerator(value); base = 16),
        string(denominator(value); base = 16)
    return message("kind" => "fraction", "text" => "$above/$below")
end

function read_value(::FractionKind, description::Message, @nospecialize(upload))
    above, below = split(description["text"]::String, '/')
    return parse(BigInt, above; base = 16) // parse(BigInt, below; base = 16)
end
