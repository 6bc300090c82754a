"Dense arrays, and numbers, which travel as arrays with no axes."
struct DenseKind <: Kind end
KINDS["array"] = DenseKind()

const DTYPES = Dict{String, DataType}(
    "bool" => Bool,
    "complex64" => ComplexF32,
    "complex128" => ComplexF64,
    (lowercase(string(T)) => T for T in (Float16, Float32, Float64))...,
    (lowercase(string(T)) => T for T in (Int8, Int16, Int32, Int64))...,
    (lowercase(string(T)) => T for T in (UInt8, UInt16, UInt32, UInt64))...
)
const DTYPE_NAMES = Dict{DataType, String}(T => name for (name, T) in DTYPES)

function write_value(value::Number, file::IO, path::String)
    return write_array(fill(plain_number(value)), file, path)
end

write_value(value::Array, file::IO, path::String) = write_elements(value, file, path)

function write_value(value::AbstractArray, file::IO, path::String)
    is_sparse(value) && return dynamic(write_sparse, value, file, path)
    # `Array` downloads from a GPU; `collect` alone would keep offset axes.
    dense = Base.has_offset_axes(value) ? reshape([value...], size(value)) : Array(value)
    return write_elements(dense, file, path)
end

function read_value(::DenseKind, description::Message, @nospecialize(upload))
    array = read_array(description)
    return isempty(description["shape"]) ? array[] : upload(array)
end

function equal(::DenseKind, value, description::Message)
    if !(value isa AbstractArray && eltype(value) <: Number)
        return equal_as_read(value, description)
    end
    return isequal(value isa Array ? value : Array(value), read_array(description))
end

function restore(live, pristine::AbstractArray)
    eltype(pristine) <: Union{Number, String} || return deepcopy(pristine)
    fits = typeof(live) == typeof(pristine) && size(live) == size(pristine)
    return fits ? copyto!(live, pristine) : copy(pristine)
end

function size_bytes(::DenseKind, description::Message)
    shape = Int[size::Int for size in description["shape"]::Vector]
    return isempty(shape) ? 8 : prod(shape) * sizeof(DTYPES[description["dtype"]::String])
end

function read_array(description::Message)
    shape = dynamic(Tuple, Int[size::Int for size in description["shape"]::Vector])
    return dynamic(read_array, DTYPES[description["dtype"]::String], shape, description)
end

function read_array(::Type{T}, shape::Dims{N}, description::Message) where {T, N}
    by_rows = N > 1 && description["order"]::String == "C"
    stored = Array{T}(undef, by_rows ? reverse(shape) : shape)
    open(
        file -> read!(seek(file, description["offset"]::Int), stored),
        description["path"]::String,
    )
    by_rows || return stored
    flip = reverse(ntuple(identity, N))
    get(description, "layout", "")::String == "C" && return PermutedDimsArray(stored, flip)
    return permutedims(stored, flip)
end

function plain_number(value::Number)
    haskey(DTYPE_NAMES, typeof(value)) && return value
    return value isa Real ? Float64(value) : ComplexF64(value)
end

function write_elements(array::Array, file::IO, path::String)
    haskey(DTYPE_NAMES, eltype(array)) && return write_array(array, file, path)
    return dynamic(write_mixed, array, file, path)
end

function write_mixed(@nospecialize(array::Array), file::IO, path::String)
    isempty(array) && return write_array(zeros(size(array)), file, path)
    if fits_one_array(array)
        numbers = map(plain_number, array)
        common = mapreduce(typeof, promote_type, numbers)
        return write_array(convert(Array{common}, numbers), file, path)
    elseif array isa Vector && is_table(array)
        return write_elements(as_matrix(array), file, path)
    end
    rows = array isa Vector ? array : collect(eachslice(array; dims = 1))
    return is_short(rows) ? write_items(rows, file, path) : write_list(rows, file, path)
end

const Exact = Union{BigInt, Int128, UInt128, Rational, BigFloat}
const LARGE_INTEGER = 2^31 # among floats, an error in one so large could pass for rounding

"Whether they are numbers that lose nothing in one common type."
function fits_one_array(items)
    all(x -> x isa Number && !(x isa Exact), items) || return false
    all(x -> x isa Signed || x isa Bool, items) && return true
    return !any(x -> x isa Integer && !(-LARGE_INTEGER < x < LARGE_INTEGER), items) ||
        all(x -> typeof(x) == typeof(first(items)), items)
end

as_matrix(rows::Vector) = [row[begin + at] for row in rows, at in 0:(length(rows[1]) - 1)]

# Rows of numbers go as one matrix, as a list of lists does in Python.
function is_table(rows::Vector)
    is_row(row) = row isa Union{Tuple, AbstractVector} && eltype(row) <: Number
    return all(row -> is_row(row) && length(row) == length(rows[1]), rows)
end

function write_array(array::Array, file::IO, path::String)
    made = message("kind" => "array", "path" => path, "offset" => position(file))
    made["dtype"] = DTYPE_NAMES[eltype(array)]
    made["shape"] = Int[length for length in size(array)]
    made["order"] = "F"
    write(file, array)
    return made
end
