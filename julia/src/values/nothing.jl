"No value: `nothing`."
struct NothingKind <: Kind end
KINDS["nothing"] = NothingKind()

write_value(::Nothing, ::IO, ::String) = message("kind" => "nothing")
read_value(::NothingKind, ::Message, @nospecialize(upload)) = nothing
