"Strings, symbols and characters. A long one lies in the file, and not in the message."
struct TextKind <: Kind end
KINDS["text"] = TextKind()

const LONG_TEXT = 1000

function write_value(value::Textual, file::IO, path::String)
    text = String(string(value))
    length(text) <= LONG_TEXT && return message("kind" => "text", "text" => printable(text))
    return message(
        "kind" => "text",
        "bytes" => write_array(Vector{UInt8}(text), file, path),
    )
end

function read_value(::TextKind, description::Message, @nospecialize(upload))
    haskey(description, "text") && return description["text"]
    return String(read_array(description["bytes"]::Message)::Vector{UInt8})
end

function size_bytes(::TextKind, description::Message)
    return haskey(description, "bytes") ? size_bytes(description["bytes"]::Message) : 8
end
