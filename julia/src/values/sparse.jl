"""
Sparse matrices and vectors. They travel by compressed columns, and are never made dense.
SparseArrays is slow to load, so only a value that needs it loads it.
"""
struct SparseKind <: Kind end
KINDS["sparse"] = SparseKind()

const SPARSE_ARRAYS = Base.PkgId(
    Base.UUID("2f01184e-e22b-5df5-ae63-d93ebab69eaf"),
    "SparseArrays",
)

sparse_call(name::Symbol, @nospecialize(arguments...)) = dynamic(
    latest_global(Base.require(SPARSE_ARRAYS), name),
    arguments...,
)

"Also true of a view, a transpose or another wrapper of one."
function is_sparse(@nospecialize(value))
    value isa AbstractVecOrMat && loaded_package(SPARSE_ARRAYS) !== nothing || return false
    return sparse_call(:issparse, value)::Bool
end

"The starts of its columns, the rows of its entries, both from 0, and the entries."
function compressed(@nospecialize(value))
    matrix = sparse_call(:SparseMatrixCSC, sparse_call(:sparse, value))
    stored = 1:(matrix.colptr[end] - 1)
    data = map(plain_number, matrix.nzval[stored])
    return Int64.(matrix.colptr) .- 1, Int64.(matrix.rowval[stored]) .- 1, data
end

function write_sparse(@nospecialize(value), file::IO, path::String)
    made = message("kind" => "sparse", "dimensions" => Int[size(value)...])
    for (name, array) in zip(("starts", "rows", "data"), compressed(value))
        made[name] = write_elements(array, file, path)
    end
    return made
end

function read_value(::SparseKind, description::Message, @nospecialize(upload))
    data = upload(read_array(description["data"]::Message))
    data isa Array || throw(Unavailable("a sparse input cannot be put on a GPU in Julia"))
    starts, rows = read_array(description["starts"]), read_array(description["rows"])
    return dynamic(sparse_from, Int[description["dimensions"]...], starts, rows, data)
end

function sparse_from(shape::Vector{Int}, starts::Vector, rows::Vector, data::Vector)
    from_one(indices) = Int[index + 1 for index in indices]
    length(shape) == 1 && return sparse_call(:SparseVector, shape[1], from_one(rows), data)
    return sparse_call(:SparseMatrixCSC, shape..., from_one(starts), from_one(rows), data)
end

function equal(::SparseKind, @nospecialize(value), description::Message)
    return same(value, read_value(description))
end

function size_bytes(::SparseKind, description::Message)
    indices = description["starts"]["shape"][1] + description["rows"]["shape"][1]
    return 8 * indices + size_bytes(description["data"]::Message)
end
