"No value: `nothing`, or `missing`."
struct NothingKind <: Kind end
KINDS["nothing"] = NothingKind()

write_value(::Union{Nothing, Missing}, ::IO, ::String) = message("kind" => "nothing")
read_value(::NothingKind, ::Message, @nospecialize(upload)) = nothing
