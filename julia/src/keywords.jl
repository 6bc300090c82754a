# Holds the inputs' names against those of a function's arguments.

"The inputs that are named like a keyword argument of the function."
function keyword_inputs(@nospecialize(f), names::Vector{String})
    known = Symbol[]
    for method in methods(f)
        append!(known, Base.kwarg_decl(method)::Vector{Symbol})
    end
    return String[name for name in names if Symbol(name) in known]
end

"False where a method takes these, but can only throw: `sum(x, dims)` takes `x` for a function."
function can_return(@nospecialize(f), inputs::Vector{Any})
    return !all(==(Union{}), Base.return_types(f, types_of(inputs)))
end

types_of(inputs::Vector{Any}) = Tuple{Any[Core.Typeof(input) for input in inputs]...}

"A note on an input that goes by position to one argument, and is named like another."
function mix_up(@nospecialize(f), names::Vector{String}, inputs::Vector{Any})
    method = which(f, types_of(inputs))::Method
    slots = argument_names(method)
    # A method with optional arguments is several, of which only the last names them all.
    known = Symbol[Symbol(name) for name in keyword_inputs(f, names)]
    for other in methods(f)
        other.line == method.line &&
            other.file === method.file &&
            append!(known, argument_names(other))
    end
    for (index, name) in enumerate(names)
        slot = slots[min(index, length(slots))]
        Symbol(name) !== slot && Symbol(name) in known || continue
        return "the input '$name' goes by position to the argument '$slot', though there is " *
            "one named '$name'. If that is a mix-up, reorder the inputs, or write out the " *
            "call, as in 'FILE:f(x, k=k)'."
    end
    return nothing
end

argument_names(method::Method) = (Base.method_argnames(method)::Vector{Symbol})[2:end]
