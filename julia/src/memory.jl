# The most memory that the process has held, without xbench's own copies of the inputs.

const WORTH_FORGETTING_BYTES = 2 << 20
const EARLIER_PEAK = Ref(0)

"`held_bytes` is what xbench keeps, to restore inputs from."
peak_bytes(held_bytes::Int) = max(EARLIER_PEAK[], high_water_mark() - held_bytes)

"Call this before work that makes passing copies, and `forget_copies` after it."
keep_peak(held_bytes::Int) = EARLIER_PEAK[] = peak_bytes(held_bytes)

"Only Linux can lower the mark again."
function forget_copies(copied_bytes::Int)
    Sys.islinux() && copied_bytes >= WORTH_FORGETTING_BYTES || return nothing
    collect_garbage(false)
    try
        ccall(:malloc_trim, Cint, (Csize_t,), 0)
        write("/proc/self/clear_refs", "5")
    catch
        # Another C library, or a sandbox: the copies then count.
    end
    return nothing
end

"Linux's rusage would count the parent's too."
function high_water_mark()
    Sys.islinux() || return Int(Sys.maxrss())
    return 1024 * parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])
end
