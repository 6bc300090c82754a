# Work that goes on after a call has returned: in a task, on a thread or in a subprocess.

const SPIN_NS = 2_000_000 # of CPU time, that an idle thread of Julia, BLAS or a collector may use
const SLIGHT_NS = 200_000 # what a pool spends on tidying up
const SLIGHT_SHARE = 0.1 # of the call's own time
const POLL_S, SETTLE_S, PATIENCE_S, LONGEST_S = 0.001, 0.03, 0.25, 10.0
const STILL_WORKING = "while its work goes on"
const STILL_CHANGING = "before its output is filled"

"Made just before a call, to see what the call leaves running."
mutable struct Watch
    blind::Bool
    busy_before::Bool
    seen::String # how it returned early, in words
    certain::Bool
end

function Watch(job::Job)
    blind = job.framework.synchronize !== nothing || !job.watched
    return Watch(blind, !blind && is_active() && !wait_until_quiet(SETTLE_S), "", false)
end

"Wait for the work, and return the result with each task's value in its place."
function finish!(watch::Watch, job::Job, @nospecialize(result), call_ns::Int)
    watch.blind && return result
    start_ns, queued, children = clock_ns(PROCESS_CLOCK), tasks_queued(), children_cpu_ns()
    own_ns = clock_ns(THREAD_CLOCK)
    active = queued || is_active()
    before = active ? contents(job, result) : UInt32[]
    start_ns += clock_ns(THREAD_CLOCK) - own_ns
    handles = String[]
    result = resolved(result, handles)
    isempty(handles) || ((watch.seen, watch.certain) = ("an unawaited $(handles[1])", true))
    active || return result
    if !watch.busy_before
        latest = copy(children)
        polling_ns = Ref(0)
        wait_until_quiet(LONGEST_S, latest, polling_ns)
        spent_ns = clock_ns(PROCESS_CLOCK) - start_ns - polling_ns[]
        spent_ns += sum(values(latest); init = 0) - sum(values(children); init = 0)
        spinning_ns = SPIN_NS * max(length(threads_of(Int(getpid()))), Threads.nthreads())
        worked = spent_ns > max(SLIGHT_NS, SLIGHT_SHARE * call_ns) + spinning_ns
        worked && isempty(watch.seen) && (watch.seen = STILL_WORKING)
    end
    isempty(watch.seen) || return result
    if contents(job, result) != before
        watch.seen = STILL_WORKING
    elseif queued
        outwait_sleepers(watch)
        contents(job, result) == before || (watch.seen = STILL_CHANGING)
    end
    return result
end

function outwait_sleepers(watch::Watch)
    sleep(PATIENCE_S)
    return watch.busy_before || wait_until_quiet(LONGEST_S)
end

contents(job::Job, @nospecialize(result)) = Snapshot(Any[result, job.arguments]).array_sums

"""
How the function returns early, if it does so again: a pool may only have been starting.
From then on each call waits, or unfinished work would pile up while it is timed.
"""
function confirm!(job::Job, first::Watch)
    job.f isa Finishing && return (job.f::Finishing).watch.seen
    isempty(first.seen) && return ""
    confirmed = first.certain
    for _ in 1:3
        confirmed && break
        next_arguments!(job)
        again, start = Watch(job), time_ns()
        result = dynamic(Call(job.f, job.arguments))
        finish!(again, job, result, Int(time_ns() - start))
        confirmed = !isempty(again.seen)
    end
    confirmed || return ""
    job.f = Finishing(job.f, first)
    return first.seen
end

struct Finishing
    f::Any
    watch::Watch
end

function (finishing::Finishing)(arguments...)
    result, watch = resolved(finishing.f(arguments...), String[]), finishing.watch
    if watch.seen == STILL_CHANGING
        outwait_sleepers(watch)
    elseif !watch.busy_before
        wait_until_quiet(LONGEST_S)
    end
    return result
end

"Made but never scheduled: no work is under way, and a wait for it would not end."
is_dormant(task::Task) = task.sticky && !istaskstarted(task) && task.queue === nothing

function resolved(@nospecialize(value), handles::Vector{String})
    value isa Task && is_dormant(value) && return value
    if value isa Union{Task, Base.Process}
        push!(handles, value isa Task ? "Task" : "Process")
        return value isa Task ? fetch(value) : (dynamic(wait, value); nothing)
    end
    value isa Union{Tuple, NamedTuple, Vector{Task}, Vector{Any}} || return value
    count = dynamic(length, value)::Int
    count > MOST_PARTS && !(value isa Vector{Task}) && return value
    value isa Vector{Any} && !all(at -> isassigned(value, at), 1:count) && return value
    known, done = length(handles), Any[]
    for at in 1:count
        push!(done, resolved(value isa Vector ? value[at] : getfield(value, at), handles))
    end
    length(handles) == known && return value
    value isa Vector && return dynamic(map, identity, done)
    return value isa Tuple ? (done...,) : dynamic(NamedTuple{keys(value)}, (done...,))
end

"A task that is spawned on the only thread does not start until this one waits."
function tasks_queued()
    sticky = Base.workqueue_for(Threads.threadid())
    return !isempty(sticky) || !Base.Partr.multiq_check_empty()
end

is_active() = tasks_queued() || anything_runs()

"Whether all went quiet in time. On a busy machine a thread may be ready and not run."
function wait_until_quiet(
    limit_s::Float64,
    children = Dict{Int, Int}(),
    polling_ns = Ref(0),
)
    deadline = time() + limit_s
    while time() < deadline
        start_ns = clock_ns(THREAD_CLOCK)
        queued = tasks_queued()
        queued ? sleep(POLL_S) : Libc.systemsleep(POLL_S)
        queued && (start_ns = clock_ns(THREAD_CLOCK)) # tasks ran on this thread
        merge!(children, children_cpu_ns())
        active = is_active()
        polling_ns[] += clock_ns(THREAD_CLOCK) - start_ns
        active || return true
    end
    return false
end

function anything_runs()
    me = Int(getpid())
    for pid in pushfirst!(children_of(me), me), thread in threads_of(pid)
        thread == me && continue
        stat = read_proc(pid, thread, "stat")
        at = findlast(')', stat)
        at !== nothing && stat[at + 2] in ('R', 'D') && return true
    end
    return false
end

function threads_of(pid::Int)
    try
        return Int[parse(Int, name) for name in readdir("/proc/$pid/task")]
    catch
        return Int[]
    end
end

function read_proc(pid::Int, thread::Int, name::String)
    try
        return read("/proc/$pid/task/$thread/$name", String)
    catch
        return ""
    end
end

function children_of(pid::Int)
    found = Int[]
    for thread in threads_of(pid), word in split(read_proc(pid, thread, "children"))
        child = parse(Int, word)
        append!(push!(found, child), children_of(child))
    end
    return found
end

function children_cpu_ns()
    spent = Dict{Int, Int}()
    for pid in children_of(Int(getpid()))
        ns = clock_ns(~pid << 3 | 2) # Linux's CPU clock of a process
        ns > 0 && (spent[pid] = ns)
    end
    return spent
end
