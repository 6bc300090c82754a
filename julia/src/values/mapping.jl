"Dictionaries that are long, or have keys other than names. Keys and values travel as columns."
struct MappingKind <: Kind end
KINDS["mapping"] = MappingKind()

function write_value(value::AbstractDict, file::IO, path::String)
    names, items = collect(keys(value)), collect(values(value))
    if !is_short(items)
        column = write_column(items, file, path)
    elseif all(name -> name isa Textual, names)
        return write_items(items, file, path; names)
    else
        column = each_form(items, file, path)
        column["length"] = length(items)
    end
    keyed = write_column(names, file, path)
    return message("kind" => "mapping", "keys" => keyed, "values" => column)
end

function read_value(::MappingKind, description::Message, @nospecialize(upload))
    names = read_column(description["keys"]::Message, identity)
    return dynamic(paired, names, read_column(description["values"]::Message, upload))
end

paired(names, items) = Dict{eltype(names), eltype(items)}(zip(names, items))

function size_bytes(::MappingKind, description::Message)
    return column_bytes(description["keys"]::Message) +
        column_bytes(description["values"]::Message)
end
