"""
Tables. One arrives as a `DataFrame` where the user's code has loaded that package, and otherwise
as a named tuple of columns.
"""
struct TableKind <: Kind end
KINDS["table"] = TableKind()

const DATA_FRAMES = Base.PkgId(
    Base.UUID("a93c6f00-e57d-5684-b7b6-d8193f3e46c0"),
    "DataFrames",
)

function is_frame(@nospecialize(value))
    library = loaded_package(DATA_FRAMES)
    return library !== nothing && value isa latest_global(library, :AbstractDataFrame)
end

function write_frame(@nospecialize(frame), file::IO, path::String)
    fields = Message[
        dynamic(write_field, string(name), collect(frame[!, name]), file, path)
        for name in propertynames(frame)
    ]
    return message("kind" => "table", "fields" => fields)
end

function write_field(name::String, column::Vector, file::IO, path::String)
    present = map(uncategorised, collect(skipmissing(column)))
    is_array = haskey(DTYPE_NAMES, eltype(present))
    values = is_array ? write_array(present, file, path) : write_list(present, file, path)
    field = message("name" => name, "values" => values)
    if length(present) < length(column)
        field["missing"] = write_array(map(ismissing, column), file, path)
    end
    return field
end

function uncategorised(item::T) where {T}
    return nameof(T) == :CategoricalValue ? parentmodule(T).unwrap(item) : item
end

function read_value(::TableKind, description::Message, @nospecialize(upload))
    fields = description["fields"]
    columns = Any[read_field(field::Message) for field in fields]
    get(description, "series", false) && length(columns) == 1 && return columns[1]
    return table_from(Symbol[Symbol(field["name"]) for field in fields], columns)
end

function table_from(names::Vector{Symbol}, columns::Vector{Any})
    library = loaded_package(DATA_FRAMES)
    library === nothing && return record(names, columns)
    return dynamic(latest_global(library, :DataFrame), columns, names)
end

function read_field(field::Message)
    present = read_value(field["values"]::Message)
    haskey(field, "missing") || return present
    return dynamic(with_missing, present, read_array(field["missing"]::Message))
end

function with_missing(present::Vector{T}, absent::Vector{Bool}) where {T}
    column = Vector{Union{Missing, T}}(missing, length(absent))
    column[.!absent] = present
    return column
end

function size_bytes(::TableKind, description::Message)
    return total_bytes(Any[field["values"] for field in description["fields"]])
end
