# Inputs and outputs on their way between processes.
# A value is described by a small message; the elements of its arrays lie raw in a file.

"""
A kind of value. Its file enters it in `KINDS`, under the name that its descriptions carry, and
gives methods of `write_value` and `read_value`. One that can be changed in place also gives
methods of `equal`, `restore` and `size_bytes`.
"""
abstract type Kind end

const KINDS = Dict{String, Kind}()

kind_of(description::Message) = KINDS[description["kind"]::String]

"Describe `value`, evaluating whatever in it is lazy."
function write_value(@nospecialize(value), path::String)
    file = open(path, "w")
    try
        return dynamic(write_value, value, file, path)
    finally
        close(file)
    end
end

"The described value, with each of its arrays passed through `upload`."
function read_value(description::Message, @nospecialize(upload = identity))
    return dynamic(read_value, kind_of(description), description, upload)
end

"Whether a live value is still what its description says."
function equal(@nospecialize(value), description::Message)
    return dynamic(equal, kind_of(description), value, description)::Bool
end
equal(::Kind, @nospecialize(value), description::Message) = equal_as_read(
    value,
    description,
)

function equal_as_read(@nospecialize(value), description::Message)
    before = read_value(description)
    same(value, before) && return true
    path = tempname() # travelling may have changed its types
    try
        return same(read_value(write_value(value, path)), before)
    finally
        rm(path; force = true)
    end
end

"`isequal`, but a sparse array is not walked element by element, nor an array on a GPU."
function same(@nospecialize(one), @nospecialize(other))
    if is_sparse(one) && is_sparse(other)
        return size(one) == size(other) &&
            dynamic(isequal, dynamic(compressed, one), dynamic(compressed, other))::Bool
    elseif one isa Union{Tuple, NamedTuple, Vector{<:AbstractArray}, Vector{Any}} &&
            other isa Union{Tuple, NamedTuple, Vector}
        keys(one) == keys(other) || return false
        for key in keys(one)
            same(one[key], other[key]) || return false
        end
        return true
    end
    on_host = one isa DenseArray && !(one isa Array) ? Array(one) : one
    return dynamic(isequal, on_host, other) === true
end

"The package, if something has loaded it."
loaded_package(id::Base.PkgId) = get(Base.loaded_modules, id, nothing)

"A value equal to `pristine` that shares no memory with it: `live`, overwritten, if that can be."
restore(live, pristine) = is_frame(pristine) ? copy(pristine) : pristine

"The memory that the described value takes."
function size_bytes(description::Message)
    return dynamic(size_bytes, kind_of(description), description)::Int
end
size_bytes(::Kind, ::Message) = 8
