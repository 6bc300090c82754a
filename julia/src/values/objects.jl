"Inputs of Python's own types. Python gets the object itself, and Julia its plain description."
struct ObjectKind <: Kind end
KINDS["object"] = ObjectKind()

function plain(description::Message)
    haskey(description, "plain") && return description["plain"]::Message
    advice = "Give numbers, arrays, text, tables, or collections and records of them."
    throw(UsageError(
        "an input cannot be passed to Julia: $(description["refusal"]). $advice",
    ))
end

function read_value(::ObjectKind, description::Message, @nospecialize(upload))
    return read_value(plain(description), upload)
end

equal(::ObjectKind, @nospecialize(value), description::Message) = equal(
    value,
    plain(description),
)

size_bytes(::ObjectKind, description::Message) = size_bytes(plain(description))
