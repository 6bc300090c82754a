"""
Binary floats of any precision, spelt as `mantissa exponent bits`. The mantissa is in hexadecimal,
and the value is mantissa × 2^exponent.
"""
struct BigFloatKind <: Kind end
KINDS["bigfloat"] = BigFloatKind()

function write_value(value::BigFloat, file::IO, path::String)
    isfinite(value) || return write_value(Float64(value), file, path)
    mantissa, power, sign = Base.decompose(value)
    text = "$(string(sign * mantissa; base = 16)) $power $(precision(value))"
    return message("kind" => "bigfloat", "text" => text)
end

function read_value(::BigFloatKind, description::Message, @nospecialize(upload))
    mantissa, power, bits = split(description["text"]::String)
    return setprecision(BigFloat, max(parse(Int, bits), 53)) do
        ldexp(BigFloat(parse(BigInt, mantissa; base = 16)), parse(Int, power))
    end
end
