"Sequences and mappings of other values. They arrive as tuples and dictionaries."
struct SequenceKind <: Kind end
KINDS["sequence"] = SequenceKind()

function write_value(value::Union{Tuple, Pair}, file::IO, path::String)
    return write_items(value, file, path)
end

function write_value(value::Union{NamedTuple, AbstractDict}, file::IO, path::String)
    return write_items(values(value), file, path; names = keys(value))
end

function write_items(@nospecialize(items), file::IO, path::String; names = nothing)
    described = Message[dynamic(write_value, item, file, path) for item in items]
    made = message("kind" => "sequence", "items" => described)
    names === nothing || (made["names"] = String[printable(string(name)) for name in names])
    return made
end

function read_value(::SequenceKind, description::Message, @nospecialize(upload))
    items = Any[read_value(item, upload) for item in description["items"]]
    haskey(description, "names") || return Tuple(items)
    return Dict(name => item for (name, item) in zip(description["names"], items))
end

function equal(::SequenceKind, value, description::Message)
    value isa Union{Tuple, Dict} || return !(value isa AbstractArray)
    items = description["items"]
    length(value) == length(items) || return false
    for (key, item) in zip(get(description, "names", 1:length(value)), items)
        equal(get(value, key, nothing), item) || return false
    end
    return true
end

restore(live::Tuple, pristine::Tuple) = map(restore, live, pristine)

function restore(live::Dict, pristine::Dict)
    return Dict(key => restore(get(live, key, nothing), item) for (key, item) in pristine)
end

size_bytes(::SequenceKind, description::Message) = total_bytes(description["items"])

function total_bytes(@nospecialize(descriptions))
    total = 0
    for description in descriptions
        total += size_bytes(description::Message)
    end
    return total
end

"Everything inside nested tuples and dictionaries."
function leaves(@nospecialize(value), found::Vector{Any} = Any[])
    value isa Union{Tuple, NamedTuple, AbstractDict} || return push!(found, value)
    for item in values(value)
        leaves(item, found)
    end
    return found
end
