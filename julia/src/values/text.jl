"Strings, symbols and characters."
struct TextKind <: Kind end
KINDS["text"] = TextKind()

function write_value(value::Textual, ::IO, ::String)
    return message("kind" => "text", "text" => printable(string(value)))
end

read_value(::TextKind, description::Message, @nospecialize(upload)) = description["text"]
