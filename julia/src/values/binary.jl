"Python's bytes, which arrive as a `Vector{UInt8}`."
struct BytesKind <: Kind end
KINDS["bytes"] = BytesKind()

function read_value(::BytesKind, description::Message, @nospecialize(upload))
    return read_array(description["bytes"]::Message)
end

size_bytes(::BytesKind, description::Message) = size_bytes(description["bytes"]::Message)
