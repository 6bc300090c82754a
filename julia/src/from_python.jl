# A Julia file as a Python program sees it: through juliacall, on NumPy arrays.

"Returns a status, and a function for Python to call or the reason why there is none."
function bridge(
    file::String,
    package::String,
    source::Union{String, Nothing},
    name::String,
    prepare::String,
    inputs::String,
    requires,
    dtype,
)
    try
        require(split(requires))
        code = isempty(file) ? message("module" => package) : message("file" => file)
        source === nothing || (code["source"] = source)
        home, names = load_code(code), String.(split(inputs))
        f = Base.invokelatest(of_inputs, home, name, isempty(prepare) ? names : String[])
        ready = isempty(prepare) ?
            tuple :
            Base.invokelatest(of_inputs, home, prepare, names)
        return "ok", bridged(f, ready, DTYPES[dtype])
    catch error
        return error isa Unavailable ? "skipped" : "failed",
            explain(error, catch_backtrace())
    end
end

"The inputs' types are not yet known, so their count decides whether any goes in by name."
function of_inputs(home::Module, name::String, names::Vector{String})
    is_expression(name) && return first(compile_expression(home, name, names))
    f = find_function(home, name)
    named = keyword_inputs(f, names)
    fits = !isempty(methods(f, NTuple{length(names), Any}))
    return fits || isempty(named) ? f : with_keywords(f, names, named)
end

function bridged(f::F, prepare::P, ::Type{T}) where {F, P, T}
    return function (given...)
        converted = map(value -> native(value, T), given)
        prepared = prepare(converted...)
        result = prepared isa Tuple ? f(prepared...) : f(prepared)
        return result isa NamedTuple ?
            Dict(string(k) => v for (k, v) in pairs(result)) :
            result
    end
end

native(value, ::Type) = value
native(value::AbstractFloat, ::Type{T}) where {T <: AbstractFloat} = T(value)
native(items::Tuple, T::Type) = map(item -> native(item, T), items)
native(items::AbstractDict, T::Type) = Dict(key => native(item, T) for (key, item) in items)

# A PyArray misses BLAS and methods written for Array. Wrap it where its layout allows, else copy.
function native(array::AbstractArray{T}, ::Type) where {T}
    strides(array) == Base.size_to_strides(1, size(array)...) || return Array(array)
    # fatou-ignore discouraged-function: the Python caller holds the array until the call returns
    return unsafe_wrap(Array, Base.unsafe_convert(Ptr{T}, array), size(array))
end
