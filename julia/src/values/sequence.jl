"Short sequences and records, with a description for each item. They arrive as tuples and dictionaries."
struct SequenceKind <: Kind end
KINDS["sequence"] = SequenceKind()

function write_value(value::Union{Tuple, Pair}, file::IO, path::String)
    return write_items(value, file, path)
end

function write_value(value::NamedTuple, file::IO, path::String)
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
    get(description, "list", false) && return narrowed(items)
    haskey(description, "names") || return tuple_if_short(items)
    get(description, "record", false) &&
        return record(Symbol[Symbol(name) for name in description["names"]], items)
    return Dict(name => item for (name, item) in zip(description["names"], items))
end

const LONGEST_TUPLE = 256 # the time to compile for a tuple grows much faster than its length

function tuple_if_short(@nospecialize(items::Vector))
    return length(items) <= LONGEST_TUPLE ?
        dynamic(Tuple, items) :
        dynamic(map, identity, items)
end

function record(names::Vector{Symbol}, items::Vector{Any})
    length(names) <= LONGEST_TUPLE || return Dict{Symbol, Any}(zip(names, items))
    return dynamic(NamedTuple{Tuple(names)}, Tuple(items))
end

function equal(::SequenceKind, value, description::Message)
    usual = haskey(description, "names") ? Dict{String} : Tuple
    value isa usual || return equal_as_read(value, description)
    items = description["items"]
    length(value) == length(items) || return false
    for (key, item) in zip(get(description, "names", 1:length(value)), items)
        key in keys(value) && equal(value[key], item) || return false
    end
    return true
end

function restore(live, pristine::Tuple)
    fits = live isa Tuple && length(live) == length(pristine)
    return fits ? map(restore, live, pristine) : deepcopy(pristine)
end

function restore(live, pristine::NamedTuple)
    fits = live isa NamedTuple && keys(live) == keys(pristine)
    return fits ? map(restore, live, pristine) : deepcopy(pristine)
end

function restore(live, pristine::Dict)
    live isa Dict && !isempty(pristine) || return deepcopy(pristine)
    return typeof(pristine)(
        key => restore(get(live, key, nothing), item)
        for (key, item) in pristine
    )
end

size_bytes(::SequenceKind, description::Message) = total_bytes(description["items"])

function total_bytes(@nospecialize(descriptions))
    total = 0
    for description in descriptions
        total += size_bytes(description::Message)
    end
    return total
end

"What is inside nested tuples and dictionaries. Of a very long one, only the start."
function leaves(@nospecialize(value), found::Vector{Any} = Any[])
    value isa Union{Tuple, NamedTuple, AbstractDict} || return push!(found, value)
    for item in Iterators.take(values(value), FEW_ARRAYS)
        leaves(item, found)
    end
    return found
end
