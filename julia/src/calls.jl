# A call or an expression, compiled into a function of the inputs.

is_expression(name::String) = any(letter -> letter == '(' || isspace(letter), name)

"What the rewriting of one expression needs to know."
struct Scope
    home::Module
    inputs::Vector{Symbol}
    locals::Vector{Symbol} # the inputs, and the names that the expression binds
end

"A function of the inputs, and the names that the expression mentions."
function compile_expression(home::Module, text::String, names::Vector{String})
    label = label_for(text, names)
    body = Expr(:block)
    flatten!(body.args, Meta.parseall(text; filename = label))
    all(part -> part isa LineNumberNode, body.args) &&
        throw(UsageError("`$text` has no code in it."))
    inputs = Symbol[Symbol(name) for name in names]
    mentioned = symbols!(Symbol[], body)
    scope = Scope(home, inputs, bound_names!(copy(inputs), body))
    body = hide_constants(body, scope, !mentions_input(body, scope))
    free = Symbol[name for name in unique(mentioned) if is_global(scope, name)]
    if is_installed_module(home)
        home = lend_names(home, free)
    else
        body = Expr(:let, typed_globals(home, free), body)
    end
    try
        return define(home, inputs, body, LineNumberNode(1, Symbol(label))), mentioned
    catch error
        throw(UsageError("in `$text`: $(summary_line(error))"))
    end
end

"A function that calls `f` with some of the inputs passed by name."
function with_keywords(@nospecialize(f), names::Vector{String}, keywords::Vector{String})
    call = Expr(:call, f, Expr(:parameters))
    for name in names
        push!(name in keywords ? (call.args[2]::Expr).args : call.args, Symbol(name))
    end
    # What the audit finds in it is then put at the user's own line.
    method = first(
        each
        for each in methods(f)
        if Symbol(keywords[1]) in Base.kwarg_decl(each)
    )
    place = LineNumberNode(Int(method.line), method.file)
    return define(Module(), Symbol[Symbol(name) for name in names], call, place)
end

function define(home::Module, inputs::Vector{Symbol}, body::Expr, place::LineNumberNode)
    signature = Expr(:tuple)
    append!(signature.args, inputs)
    return Core.eval(
        home,
        Expr(:->, signature, Expr(:block, place, Expr(:meta, :inline), body)),
    )
end

"The statements of parsed text, in one list. Throws the parser's error, if it left one."
function flatten!(statements::Vector{Any}, @nospecialize(parsed))
    if Meta.isexpr(parsed, :toplevel)
        for part in (parsed::Expr).args
            flatten!(statements, part)
        end
    elseif Meta.isexpr(parsed, :error) || Meta.isexpr(parsed, :incomplete)
        problem = (parsed::Expr).args[1]
        throw(problem isa Exception ? problem : Meta.ParseError(string(problem)))
    else
        push!(statements, parsed)
    end
    return statements
end

function symbols!(found::Vector{Symbol}, @nospecialize(code))
    code isa Symbol && push!(found, code)
    code isa Expr || return found
    for index in (code.head === :kw ? 2 : 1):length(code.args)
        symbols!(found, code.args[index])
    end
    return found
end

"Every name that is assigned, looped over or taken as an argument."
function bound_names!(found::Vector{Symbol}, @nospecialize(code))
    code isa Expr || return found
    code.head in (:(=), :->, :function) && targets!(found, code.args[1])
    for part in code.args
        bound_names!(found, part)
    end
    return found
end

"The names that an assignment to `target` binds."
function targets!(found::Vector{Symbol}, @nospecialize(target))
    target isa Symbol && push!(found, target)
    if target isa Expr && target.head in (:tuple, :parameters, :(::), :..., :(=))
        for part in (target.head in (:(::), :(=)) ? target.args[1:1] : target.args)
            targets!(found, part)
        end
    end
    return found
end

function mentions_input(@nospecialize(code), scope::Scope)
    return !isdisjoint(symbols!(Symbol[], code), scope.inputs)
end

is_global(scope::Scope, name::Symbol) = !(name in scope.locals) &&
    isdefined(scope.home, name)

"Bindings that give each non-constant global its present type, so that using it costs no dispatch."
function typed_globals(home::Module, names::Vector{Symbol})
    bindings = Expr(:block)
    for name in names
        isconst(home, name) && continue
        typed = Expr(:(::), GlobalRef(home, name), Core.Typeof(getglobal(home, name)))
        push!(bindings.args, Expr(:(=), name, typed))
    end
    return bindings
end

"A new module that has these names of a package, and the package's own."
function lend_names(package::Module, names::Vector{Symbol})
    home = Module()
    for name in unique!(push!(copy(names), nameof(package)))
        Core.eval(home, Expr(:const, Expr(:(=), name, QuoteNode(getglobal(package, name)))))
    end
    return home
end

# In these, a literal is syntax or decides a type.
const LITERAL_HEADS = (:curly, :quote, :macrocall, :(::), :ncat, :nrow, :typed_ncat)
const LITERAL_CALLEES = (:Val, :ntuple, :ccall, :getfield)

"""
Keep the compiler from doing the work ahead of the call. Where `hiding`, a constant is loaded from
memory, as an input is. That holds in all of an expression that uses no input, and in those
arguments of the user's own functions that use none. BenchmarkTools' `\$x` becomes `x`.
"""
function hide_constants(@nospecialize(code), scope::Scope, hiding::Bool)
    if !(code isa Expr)
        value = code isa Symbol && is_global(scope, code) && isconst(scope.home, code) ?
            getglobal(scope.home, code) :
            code
        is_data = value isa Union{Number, String, Char} && !(value isa Bool)
        return hiding && is_data ? Expr(:ref, Base.RefValue{typeof(value)}(value)) : code
    end
    code.head === :$ &&
        code.args[1] isa Symbol &&
        return hide_constants(code.args[1], scope, hiding)
    code.head === :quote && return code
    callee = code.head === :call ? code.args[1] : nothing
    literal = code.head in LITERAL_HEADS || (callee isa Symbol && callee in LITERAL_CALLEES)
    own = is_users_function(callee, scope)
    rewritten = Expr(code.head)
    for (index, part) in enumerate(code.args)
        is_syntax = (code.head === :kw && index == 1) ||
            (code.head === :ref && index > 1) ||
            ((callee === :^ || callee === :.^) && index == 3)
        hide = !(literal || is_syntax) && (hiding || (own && !mentions_input(part, scope)))
        push!(rewritten.args, hide_constants(part, scope, hide))
    end
    return rewritten
end

function is_users_function(@nospecialize(callee), scope::Scope)
    f = resolve(callee, scope)
    return f isa Function && !is_installed_module(parentmodule(typeof(f)))
end

"The value of a global name, which may be dotted."
function resolve(@nospecialize(name), scope::Scope)
    name isa Symbol && return is_global(scope, name) ? getglobal(scope.home, name) : nothing
    name isa Expr && name.head === :. && name.args[end] isa QuoteNode || return nothing
    outer, inner = resolve(name.args[1], scope), (name.args[end]::QuoteNode).value
    found = outer isa Module && inner isa Symbol && isdefined(outer, inner)
    return found ? getglobal(outer, inner) : nothing
end
