# One function bound to its inputs, ready to be called.

const POOL_BYTES = 64 * 1024 # fresh copies stay in cache, as inputs that are read again do
const POOL_LIMIT = 256

mutable struct Job
    framework::Framework
    names::Vector{String}
    f::Any
    prepare::Any
    output::Int # 0 where there is no output buffer
    passed::Vector{Int}
    transfer_ns::Int
    descriptions::Vector{Any}
    inputs::Vector{Any}
    arguments::Tuple
    pool::Vector{Vector{Any}} # set once it is known to change its inputs
    pristine::Vector{Any}
    timed::Bool
end

function Job(home::Module, framework::Framework, request::Message)
    f = find_function(home, request["function"])
    prepare = haskey(request, "prepare") ? find_function(home, request["prepare"]) : nothing
    names, output = String[name for name in request["names"]],
        get(request, "output", -1) + 1
    job = Job(
        framework,
        names,
        f,
        prepare,
        output,
        [],
        0,
        request["inputs"],
        [],
        (),
        [],
        [],
        false,
    )
    job.inputs = read_inputs(job)
    dynamic(choose_arguments!, job)
    job.arguments = arguments(job, job.inputs)
    return job
end

"Pass all inputs, or all but an output buffer that the function does not take."
function choose_arguments!(job::Job)
    f = something(job.prepare, job.f)
    job.passed = collect(eachindex(job.names))
    applicable(f, job.inputs...) && return nothing
    job.output == 0 || deleteat!(job.passed, job.output)
    job.output = 0
    applicable(f, job.inputs[job.passed]...) && return nothing
    return dynamic(refuse_arguments, job, f)
end

function refuse_arguments(job::Job, @nospecialize(f))
    given = join(
        ("$name::$(typeof(value))" for (name, value) in zip(job.names, job.inputs)),
        ", ",
    )
    advice = "Give one input for each argument, of a type that it accepts."
    throw(UsageError("$(location(f)): $f has no method for the inputs ($given). $advice"))
end

function read_inputs(job::Job)
    function uploaded(@nospecialize(array))
        drain(job.framework)
        start = time_ns()
        result = upload(job.framework, array)
        drain(job.framework)
        job.transfer_ns += time_ns() - start
        return result
    end
    return Any[read_value(description, uploaded) for description in job.descriptions]
end

function arguments(job::Job, inputs::Vector{Any})
    passed = dynamic(Tuple, inputs[job.passed])
    job.prepare === nothing && return passed
    prepared = job.prepare(passed...)
    return prepared isa Tuple ? prepared : (prepared,)
end

"Write new values into the same arrays, where a cache by identity would miss them."
function replace_inputs!(job::Job, descriptions)
    job.descriptions = descriptions
    restore_inputs!(job.inputs, read_inputs(job))
    job.arguments = arguments(job, job.inputs)
    empty!(job.pristine)
    return nothing
end

function restore_inputs!(inputs::Vector{Any}, fresh::Vector{Any})
    for index in eachindex(inputs)
        inputs[index] = dynamic(restore, inputs[index], fresh[index])
    end
    return inputs
end

function changed_inputs(job::Job)
    changed = String[]
    for (index, name) in enumerate(job.names)
        index == job.output && continue
        equal(job.inputs[index], job.descriptions[index]) || push!(changed, name)
    end
    return changed
end

function keep_inputs_fresh!(job::Job)
    isempty(job.pool) || return nothing
    size = total_bytes(job.descriptions)
    job.pool = [read_inputs(job) for _ in 1:clamp(POOL_BYTES ÷ max(size, 1), 1, POOL_LIMIT)]
    return nothing
end

function fresh_arguments(job::Job, count::Int)
    isempty(job.pristine) && (job.pristine = read_inputs(job))
    return [
        arguments(job, restore_inputs!(job.pool[index], job.pristine))
        for index in 1:count
    ]
end
