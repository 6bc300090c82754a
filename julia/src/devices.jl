# Where arrays live, and how to wait until the work on them is done.

abstract type Device end

"Arrays in main memory. `synchronize` is set where calls return before their work ends."
mutable struct Host <: Device
    synchronize::Any
end

upload(::Host, array) = array
flush_cache(::Host) = nothing
start_event(::Host) = nothing
event_ns(::Host) = 0.0
describe_device(::Host) = Message()

function drain(device::Device)
    device.synchronize === nothing || device.synchronize()
    return nothing
end

"`CuArray`s on an NVIDIA card. CUDA.jl is loaded on demand, so it is reached through its module."
mutable struct Cuda <: Device
    synchronize::Any
    CUDA::Module
    start::Any
    stop::Any
    scrub::Any
end

function Cuda(CUDA::Module, name::String, tf32::Bool)
    CUDA.functional() || throw(Unavailable("CUDA.jl finds no GPU"))
    CUDA.device!(name == "cuda" ? 0 : parse(Int, last(split(name, ':'))))
    CUDA.allowscalar(false)
    CUDA.math_mode!(tf32 ? CUDA.FAST_MATH : CUDA.DEFAULT_MATH; precision = :TensorFloat32)
    start, stop = CUDA.CuEvent(), CUDA.CuEvent()
    # The driver's own call: `device_synchronize` polls, and collects garbage even when blocking.
    record, wait_for_device, check = CUDA.record,
        CUDA.cuCtxSynchronize,
        CUDA.check_exceptions
    finish() = (record(stop); wait_for_device(); check())
    return Cuda(finish, CUDA, start, stop, nothing)
end

upload(device::Cuda, array) = device.CUDA.CuArray(array) # `cu` would narrow to Float32
start_event(device::Cuda) = device.CUDA.record(device.start)
event_ns(device::Cuda) = 1.0e9 * device.CUDA.elapsed(device.start, device.stop)

function flush_cache(device::Cuda)
    CUDA = device.CUDA
    if device.scrub === nothing
        size = CUDA.attribute(CUDA.device(), CUDA.DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
        device.scrub = CUDA.CuArray{UInt8}(undef, 2 * size)
    end
    fill!(device.scrub, 0x00)
    return nothing
end

function describe_device(device::Cuda)
    CUDA = device.CUDA
    described = message("card" => CUDA.name(CUDA.device()))
    described["cuda"] = string(CUDA.runtime_version())
    described["tf32"] = CUDA.math_mode() == CUDA.FAST_MATH
    if CUDA.stream_ordered(CUDA.device())
        pool = CUDA.pool_create(CUDA.device())
        described["peak_bytes"] = Int(CUDA.attribute(
            UInt64,
            pool,
            CUDA.MEMPOOL_ATTR_USED_MEM_HIGH,
        ))
    end
    return described
end

function open_device(name::String, tf32::Bool)
    name == "cpu" && return Host(nothing)
    require(["CUDA"])
    return Base.invokelatest(Cuda, Base.require(Main, :CUDA), name, tf32)
end
