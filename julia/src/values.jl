# Inputs and outputs on their way between processes.
# A value is described by a small message; the elements of its arrays lie raw in a file.

const DTYPES = Dict{String, DataType}(
    "bool" => Bool,
    "complex64" => ComplexF32,
    "complex128" => ComplexF64,
    (lowercase(string(T)) => T for T in (Float16, Float32, Float64))...,
    (lowercase(string(T)) => T for T in (Int8, Int16, Int32, Int64))...,
    (lowercase(string(T)) => T for T in (UInt8, UInt16, UInt32, UInt64))...
)
const DTYPE_NAMES = Dict{DataType, String}(T => name for (name, T) in DTYPES)

function read_array(value::Message)
    shape = dynamic(Tuple, Int[size::Int for size in value["shape"]::Vector])
    return dynamic(read_array, DTYPES[value["dtype"]::String], shape, value)
end

function read_array(::Type{T}, shape::Dims{N}, value::Message) where {T, N}
    by_rows = N > 1 && value["order"]::String == "C"
    stored = Array{T}(undef, by_rows ? reverse(shape) : shape)
    open(file -> read!(seek(file, value["offset"]::Int), stored), value["path"]::String)
    by_rows || return stored
    flip = reverse(ntuple(identity, N))
    get(value, "layout", "")::String == "C" && return PermutedDimsArray(stored, flip)
    return permutedims(stored, flip)
end

function read_value(value::Message, @nospecialize(array = read_array))
    kind = value["kind"]::String
    kind == "array" && return isempty(value["shape"]) ? read_array(value)[] : array(value)
    kind == "sequence" && return dynamic(read_items, value, array)
    kind == "integer" && return parse(BigInt, value["hex"]::String; base = 16)
    return get(value, "text", nothing)
end

function read_items(value::Message, @nospecialize(array))
    items = Any[read_value(item, array) for item in value["items"]]
    haskey(value, "names") || return Tuple(items)
    return Dict(name => item for (name, item) in zip(value["names"], items))
end

"Everything inside nested tuples and dictionaries."
function leaves(@nospecialize(value), found::Vector{Any} = Any[])
    value isa Union{Tuple, NamedTuple, AbstractDict} || return push!(found, value)
    for item in values(value)
        leaves(item, found)
    end
    return found
end

"Describe `value`, evaluating whatever in it is lazy."
function write_value(@nospecialize(value), path::String)
    file = open(path, "w")
    try
        return dynamic(describe_value, value, file, path)
    finally
        close(file)
    end
end

function describe_value(value, file::IO, path::String)::Message
    value === nothing && return message("kind" => "nothing")
    if value isa Union{AbstractString, Symbol, Char}
        return message("kind" => "text", "text" => printable(string(value)))
    elseif value isa Integer && !haskey(DTYPE_NAMES, typeof(value))
        return message("kind" => "integer", "hex" => string(BigInt(value); base = 16))
    elseif value isa Number
        return describe_array(fill(plain_number(value)), file, path)
    elseif value isa Union{NamedTuple, AbstractDict}
        return describe_items(values(value), file, path; names = keys(value))
    elseif value isa Union{Tuple, Pair}
        return describe_items(value, file, path)
    elseif value isa Array
        return describe_elements(value, file, path)
    elseif value isa Base.Broadcast.Broadcasted
        return describe_value(Base.materialize(value), file, path)
    elseif value isa AbstractArray
        # `Array` downloads from a GPU; `collect` alone would keep offset axes.
        dense = Base.has_offset_axes(value) ?
            reshape([value...], size(value)) :
            Array(value)
        return describe_elements(dense, file, path)
    elseif value isa AbstractSet
        return describe_elements(sort!(collect(value)), file, path)
    elseif value isa Function
        return describe_value(value(), file, path)
    elseif applicable(iterate, value)
        return describe_elements(collect(value), file, path)
    end
    names = fieldnames(typeof(value))
    return describe_items(Any[getfield(value, name) for name in names], file, path; names)
end

function plain_number(value::Number)
    haskey(DTYPE_NAMES, typeof(value)) && return value
    return value isa Real ? Float64(value) : ComplexF64(value)
end

function describe_elements(array::Array, file::IO, path::String)
    haskey(DTYPE_NAMES, eltype(array)) && return describe_array(array, file, path)
    return dynamic(describe_mixed, array, file, path)
end

function describe_mixed(@nospecialize(array::Array), file::IO, path::String)
    isempty(array) && return describe_array(zeros(size(array)), file, path)
    if all(x -> x isa Number && !(x isa Union{BigInt, Int128, UInt128}), array)
        numbers = map(plain_number, array)
        common = mapreduce(typeof, promote_type, numbers)
        return describe_array(convert(Array{common}, numbers), file, path)
    elseif array isa Vector && is_table(array)
        return describe_elements(stack(collect, array; dims = 1), file, path)
    end
    rows = array isa Vector ? array : eachslice(array; dims = 1)
    return describe_items(rows, file, path)
end

# Rows of numbers go as one matrix, as a list of lists does in Python.
function is_table(rows::Vector)
    is_row(row) = row isa Union{Tuple, AbstractVector} && eltype(row) <: Number
    return all(row -> is_row(row) && length(row) == length(rows[1]), rows)
end

function describe_items(@nospecialize(items), file::IO, path::String; names = nothing)
    described = Message[dynamic(describe_value, item, file, path) for item in items]
    made = message("kind" => "sequence", "items" => described)
    names === nothing || (made["names"] = String[printable(string(name)) for name in names])
    return made
end

function describe_array(array::Array, file::IO, path::String)
    made = message("kind" => "array", "path" => path, "offset" => position(file))
    made["dtype"] = DTYPE_NAMES[eltype(array)]
    made["shape"] = Int[length for length in size(array)]
    made["order"] = "F"
    write(file, array)
    return made
end
