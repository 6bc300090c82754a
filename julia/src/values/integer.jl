"Integers of a type that no array between the processes has, spelt in hexadecimal."
struct IntegerKind <: Kind end
KINDS["integer"] = IntegerKind()

function write_value(value::Integer, file::IO, path::String)
    haskey(DTYPE_NAMES, typeof(value)) && return write_array(fill(value), file, path)
    return message("kind" => "integer", "text" => string(BigInt(value); base = 16))
end

function read_value(::IntegerKind, description::Message, @nospecialize(upload))
    return parse(BigInt, description["text"]::String; base = 16)
end
