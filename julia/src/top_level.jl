# Times the work that code does as it loads, apart from importing and compiling.

const LONG_NS = 500_000_000

"Sees each top-level statement just before it runs, as the first argument of `include`."
Base.@kwdef mutable struct TopLevel <: Function
    constants::Vector{Symbol} = Symbol[] # assignments to these are made `const`
    working::Bool = false
    since_ns::Int = 0
    spent_ns::Int = 0
end

function (top::TopLevel)(@nospecialize(statement))
    stop_clock!(top)
    top.working = is_work(statement)
    return isempty(top.constants) ? statement : made_constant(statement, top.constants)
end

function stop_clock!(top::TopLevel)
    now_ns = Int(time_ns()) - compile_ns()
    top.working && (top.spent_ns += now_ns - top.since_ns)
    top.since_ns = now_ns
    return nothing
end

"False for what imports or defines. A macro that writes a method may take long to expand."
function is_work(@nospecialize(code))
    code isa Expr || return true
    code.head in (:using, :import, :module, :macro, :struct) && return false
    is_definition(code) && return false
    code.head === :call && code.args[1] === :include && return false
    code.head in (:toplevel, :block, :macrocall, :if) || return true
    return all(is_work, code.args)
end

function is_definition(code::Expr)
    code.head === :(=) || return code.head === :function
    target = code.args[1]
    while Meta.isexpr(target, :where) || Meta.isexpr(target, :(::))
        target = (target::Expr).args[1]
    end
    return Meta.isexpr(target, :call)
end

function note_long_work!(notes::Vector{String}, top::TopLevel)
    stop_clock!(top)
    top.spent_ns > LONG_NS || return nothing
    push!(
        notes,
        "loading it runs $(round(top.spent_ns / 1.0e9; digits = 1)) s of work at its top " *
            "level, untimed, in every replicate. To skip that, put it under " *
            "`if abspath(PROGRAM_FILE) == @__FILE__`.",
    )
    return nothing
end

"The globals that code with no file assigns just once. Left as they are, they would be untyped."
function assigned_once(@nospecialize(parsed))
    names = assigned_globals!(Symbol[], parsed, true)
    return Symbol[name for name in names if count(==(name), names) == 1]
end

function assigned_globals!(found::Vector{Symbol}, @nospecialize(code), at_top::Bool)
    code isa Expr || return found
    assigns = endswith(String(code.head), '=') && !startswith(String(code.head), '.')
    at_top && assigns && targets!(found, code.args[1])
    for part in code.args
        code.head === :global && !Meta.isexpr(part, :(=)) && symbols!(found, part)
        stays = at_top &&
            code.head in (:toplevel, :block, :if, :elseif, :&&, :||, :macrocall)
        assigned_globals!(found, part, stays || code.head === :global)
    end
    return found
end

function made_constant(@nospecialize(code), constants::Vector{Symbol})
    code isa Expr || return code
    if code.head === :toplevel || code.head === :block
        map!(part -> made_constant(part, constants), code.args, code.args)
    elseif code.head === :(=) && !is_definition(code)
        names = targets!(Symbol[], code.args[1])
        isempty(names) || !issubset(names, constants) || return Expr(:const, code)
    end
    return code
end

function note_untyped_globals!(notes::Vector{String}, home::Module)
    for name in names(home; all = true)
        Base.isidentifier(name) && isdefined(home, name) && !isconst(home, name) || continue
        Core.get_binding_type(home, name) === Any || continue
        push!(
            notes,
            "'$name' is an untyped global, which slows any function that uses it. Assign it " *
                "once at the top level, or declare its type, as in `$name::Int = 0`.",
        )
    end
    return nothing
end
