# Looks at a call from the inside, apart from any timing.

const MOST_PARTS = 100 # of a result, that are looked at
# Results from these modules hold their values, however long they take to convert.
const CONCRETE = (:Core, :Base, :LinearAlgebra, :SparseArrays)
const WARM_NS = 1_000 # what evaluating costs when there is nothing to do

"""
What may be still to compute in `result`, in words, and how long that takes if it can be timed.
The parent sets that against the call's own time.
"""
function laziness(@nospecialize(result), job::Job, changes::Vector{Change})
    untouched, found = Any[], Message()
    for index in eachindex(job.inputs)
        any(change -> change.index == index, changes) ||
            leaves(job.inputs[index], untouched)
    end
    items = result isa Vector{<:AbstractArray} ? Tuple(first(result, MOST_PARTS)) : result
    for leaf in first(leaves(items), MOST_PARTS)
        is_unevaluated(leaf) && return message("lazy" => unevaluated(leaf))
        is_view = leaf isa AbstractArray && holds_any(Any[leaf], untouched)
        is_view || is_wrapper(leaf) || continue
        cost_ns = dynamic(evaluating_ns, leaf, is_view)::Int
        cost_ns > 0 || continue
        found["lazy"] = is_view ? "a view of its input" : unevaluated(leaf)
        found["deferred_ns"] = get(found, "deferred_ns", 0)::Int + cost_ns
    end
    return found
end

unevaluated(@nospecialize(value)) = "an unevaluated $(nameof(typeof(value)))"

function is_wrapper(@nospecialize(value))
    nameof(Base.moduleroot(parentmodule(typeof(value)))) in CONCRETE && return false
    value isa Union{DenseArray, Number} && return false
    return value isa AbstractArray ? !isbits(value) : applicable(iterate, value)
end

function evaluating_ns(@nospecialize(value), is_view::Bool)
    ismutable(value) && !(value isa AbstractArray) && return 0 # reading it may use it up
    function cpu_ns()
        start = clock_ns(THREAD_CLOCK)
        Base.donotdelete(dynamic(value isa AbstractArray ? Array : collect, value))
        return clock_ns(THREAD_CLOCK) - start
    end
    try
        cpu_ns() # it compiles
        best_ns = min(cpu_ns(), cpu_ns(), cpu_ns())
        return is_view ? best_ns : best_ns - WARM_NS
    catch
        return 0 # writing it says what is wrong
    end
end

function is_unevaluated(@nospecialize(value))
    value isa Union{Base.Generator, Base.Broadcast.Broadcasted, AbstractRange, Function} &&
        return true
    return value isa Channel || parentmodule(typeof(value)) === Base.Iterators
end

function shares_memory(@nospecialize(result), @nospecialize(given))
    result isa AbstractArray && given isa AbstractArray && !isempty(given) || return false
    Base.mightalias(result, given) && return true
    # A wrapper that does not tell Base what it wraps still holds it in a field.
    result isa DenseArray && return false
    for index in 1:nfields(result)
        isdefined(result, index) &&
            shares_memory(getfield(result, index), given) &&
            return true
    end
    return false
end

"Memory of one call."
function inspect_call(job::Job)
    call = Call(job.f, next_arguments!(job))
    return count_allocations(call)
end

function count_allocations(call::Call)
    before = Base.gc_num()
    Base.donotdelete(opaque(call))
    spent = Base.GC_Diff(Base.gc_num(), before)
    return allocation_report(Int(spent.allocd), Int(Base.gc_alloc_count(spent)))
end

@noinline function allocation_report(bytes::Int, count::Int)
    return message(
        "allocated_bytes" => bytes,
        "allocated_kind" => "total",
        "allocations" => count,
    )
end

const METHOD_LIMIT = 80

"Calls that the compiler could not resolve, in the function and in what it calls."
function dispatch_sites(job::Job)
    sites, seen = Message[], Set{Any}()
    f = job.f isa Finishing ? (job.f::Finishing).f : job.f
    queue = Any[(Tuple{Core.Typeof(f), map(Core.Typeof, job.arguments)...}, false, "")]
    while !isempty(queue) && length(seen) < METHOD_LIMIT
        signature, looping, place = popfirst!(queue)
        (signature, looping) in seen && continue
        push!(seen, (signature, looping))
        for (code, _) in Base.code_typed_by_type(signature; debuginfo = :source)
            code isa Core.CodeInfo || continue
            scan!(sites, queue, code, signature, looping, user_place(signature, place))
        end
    end
    return sites
end

function user_place(@nospecialize(signature), outer::String)
    method = which(signature)
    return is_users(string(method.file)) || isempty(outer) ?
        "$(method.file):$(method.line)" :
        outer
end

function scan!(sites, queue, code::Core.CodeInfo, @nospecialize(signature), looping, place)
    in_loop, failing = loop_statements(code.code), failing_statements(code.code)
    for (index, statement) in enumerate(code.code)
        statement isa Expr && !failing[index] || continue
        hot = looping || in_loop[index]
        if statement.head === :invoke
            target = statement.args[1]
            callee = (target isa Core.MethodInstance ? target : target.def).specTypes
            push!(queue, (callee, hot || callee == signature, place))
        elseif statement.head === :call && !is_builtin(statement.args[1])
            callee = statement.args[1]
            name = callee isa GlobalRef ? string(callee.name) : "a function"
            site = message("callee" => name, "in_loop" => hot, "place" => place)
            push!(sites, locate!(site, code, index))
        end
    end
    return nothing
end

function is_builtin(@nospecialize(callee))
    if callee isa GlobalRef
        isdefined(callee.mod, callee.name) || return false
        callee = getglobal(callee.mod, callee.name)
    end
    return (callee isa QuoteNode ? callee.value : callee) isa Core.Builtin
end

function loop_statements(statements::Vector{Any})
    in_loop = falses(length(statements))
    for (index, statement) in enumerate(statements)
        statement isa Core.GotoNode && (in_loop[statement.label:index] .= true)
        statement isa Core.GotoIfNot && (in_loop[statement.dest:index] .= true)
    end
    return in_loop
end

"Statements that lead straight to a throw: error messages are built dynamically, and never timed."
function failing_statements(statements::Vector{Any})
    failing, doomed = falses(length(statements)), false
    for index in reverse(eachindex(statements))
        statement = statements[index]
        if statement isa Core.ReturnNode
            doomed = !isdefined(statement, :val)
        elseif statement isa Union{Core.GotoNode, Core.GotoIfNot}
            doomed = false
        end
        failing[index] = doomed
    end
    return failing
end
