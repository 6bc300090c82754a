"`CuArray`s on an NVIDIA card. CUDA.jl is loaded on demand, so it is reached through its module."
mutable struct Cuda <: Framework
    synchronize::Any
    CUDA::Module
    start::Any
    stop::Any
    scrub::Any
end

function Cuda(package::Module, name::String, tf32::Bool)
    # From version 6 on, all that is used here is in CUDACore, and CUDA passes on only a part.
    CUDA = parentmodule(package.CuArray)
    try
        CUDA.functional(true)
    catch error
        throw(Unavailable("CUDA.jl cannot use the GPU: $(summary_line(error))"))
    end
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

upload(cuda::Cuda, array) = cuda.CUDA.CuArray(array) # `cu` would narrow to Float32
start_event(cuda::Cuda) = cuda.CUDA.record(cuda.start)
event_ns(cuda::Cuda) = 1.0e9 * cuda.CUDA.elapsed(cuda.start, cuda.stop)

function flush_cache(cuda::Cuda)
    CUDA = cuda.CUDA
    if cuda.scrub === nothing
        size = CUDA.attribute(CUDA.device(), CUDA.DEVICE_ATTRIBUTE_L2_CACHE_SIZE)
        cuda.scrub = CUDA.CuArray{UInt8}(undef, 2 * size)
    end
    fill!(cuda.scrub, 0x00)
    return nothing
end

function describe_device(cuda::Cuda)
    CUDA = cuda.CUDA
    described = message("card" => CUDA.name(CUDA.device()))
    described["cuda"] = string(CUDA.runtime_version())
    described["tf32"] = CUDA.math_mode() == CUDA.FAST_MATH
    if isdefined(CUDA, :pool_create) && CUDA.stream_ordered(CUDA.device())
        pool = CUDA.pool_create(CUDA.device())
        described["peak_bytes"] = Int(CUDA.attribute(
            UInt64,
            pool,
            CUDA.MEMPOOL_ATTR_USED_MEM_HIGH,
        ))
    end
    return described
end
