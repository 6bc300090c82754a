# What the process has spent so far on CPU, collection and compilation.

const PROCESS_CLOCK = Sys.isapple() ? 12 : 2
const THREAD_CLOCK = Sys.isapple() ? 16 : 3

function clock_ns(clock::Int)
    time = Ref((0, 0))
    ccall(:clock_gettime, Cint, (Cint, Ptr{Cvoid}), clock, time)
    return time[][1] * 1_000_000_000 + time[][2]
end

"`getrusage`, for this process (0) or its finished children (-1)."
function usage(who::Int)
    raw = Ref(ntuple(_ -> 0, Val(18)))
    ccall(:getrusage, Cint, (Cint, Ptr{Cvoid}), who, raw)
    fields = raw[]
    microseconds = 1_000_000 * (fields[1] + fields[3]) +
        fields[2] % Int32 +
        fields[4] % Int32
    return (
        cpu_ns = 1000 * microseconds,
        page_faults = fields[9] + fields[10],
        sleeps = fields[17],
    )
end

const COUNTS_SLEEPS = Ref(true)
const READINGS = Ref(0)

"Linux counts every wait. macOS counts only some, and a sandbox may count none."
function counts_sleeps()
    for _ in 1:(Sys.islinux() ? 5 : 0)
        before = usage(0).sleeps
        Libc.systemsleep(2.0e-4)
        usage(0).sleeps > before && return true
    end
    return false
end

"Where they are not counted, none can be ruled out, so each reading adds one."
sleeps(counted::Int) = COUNTS_SLEEPS[] ? counted : (READINGS[] += 1)

compile_ns() = Int(first(Base.cumulative_compile_time_ns()))

# A full collection is a cheap full sweep, and then a long full mark at the collection after it.
# The mark is what counts, or a cycle could end between the two and leave its cost out.
function full_marks(gc::Base.GC_Num)
    known = hasfield(Base.GC_Num, :last_incremental_sweep)
    return Int(gc.full_sweep) - (known && gc.last_full_sweep > gc.last_incremental_sweep)
end

function read_counters()
    own, gc = usage(0), Base.gc_num()
    return (
        collections = Int(gc.pause),
        full_collections = full_marks(gc),
        all_gc_ns = Int(gc.total_time),
        allocated_bytes = Int(Base.gc_total_bytes(gc)),
        compile_ns = compile_ns(),
        page_faults = own.page_faults,
        sleeps = sleeps(own.sleeps),
        cpu_ns = clock_ns(PROCESS_CLOCK) + usage(-1).cpu_ns,
        thread_cpu_ns = clock_ns(THREAD_CLOCK),
        elapsed_ns = Int(time_ns()),
    )
end

"The heap as the last collection left it."
live_bytes() = Int(ccall(:jl_gc_live_bytes, Int64, ()))
