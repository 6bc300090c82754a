# The GPU framework, on a stand-in that is laid out as each version of CUDA.jl is.

"Has every name, as the one module of version 5 does and as the core of version 6 does."
module Driver

const LOG = Symbol[]
const FAULT = Ref("")
const MODE = Ref(:unset)
const FAST_MATH, DEFAULT_MATH = :fast, :default
const DEVICE_ATTRIBUTE_L2_CACHE_SIZE, MEMPOOL_ATTR_USED_MEM_HIGH = :cache, :peak

struct CuArray{T} end
CuArray(array::Array) = array
CuArray{T}(::UndefInitializer, count) where {T} = ones(T, count)

mutable struct CuEvent
    at::Union{Int, Nothing}
end
CuEvent() = CuEvent(nothing)
record(event) = (event.at = length(push!(LOG, :record)))
elapsed(start, stop) = Float32(stop.at - start.at)

functional(show_reason) = isempty(FAULT[]) || error(FAULT[])
device!(index) = nothing
device() = 0
name(device) = "A card"
allowscalar(allowed) = nothing
math_mode!(mode; precision) = (MODE[] = mode)
math_mode() = MODE[]
runtime_version() = v"13.0"
cuCtxSynchronize() = push!(LOG, :card)
check_exceptions() = push!(LOG, :check)
stream_ordered(device) = true
pool_create(device) = :pool
attribute(device, code) = 8
attribute(::Type, pool, code) = 4096

end

"Passes on public names alone, as the front of version 6 does."
module Front
using ..Driver: CuArray, CuEvent, record, elapsed, functional, device, device!, attribute
export CuArray, CuEvent, record, elapsed, functional, device, device!, attribute
end

launch(x) = push!(Driver.LOG, :call)

@testset "a card is waited for, timed and described through $package" for package in (
        Driver,
        Front,
    )
    card = XBench.Cuda(package, "cuda:0", false)
    XBench.also_wait!(card, () -> push!(Driver.LOG, :file))
    request = Message("function" => "launch", "inputs" => Any[saved([1.0])])
    request["names"] = ["x"]
    job = Job(@__MODULE__, card, request)
    empty!(Driver.LOG)
    reply = XBench.time_slice(job, XBench.time_with_loop, Message("calls" => 2))
    finish = [:file, :record, :card, :check]
    @test Driver.LOG == [finish; :record; :call; :call; finish]
    @test reply["event_ns"] == 4.0e9

    XBench.flush_cache(card)
    @test card.scrub == zeros(16)
    described = XBench.describe_device(card)
    @test (described["tf32"], described["peak_bytes"]) == (false, 4096)
    @test XBench.describe_device(XBench.Cuda(package, "cuda", true))["tf32"]
end

@testset "a card that cannot be used is skipped with the cause" begin
    Driver.FAULT[] = "CUDA driver too old"
    reason = XBench.Unavailable("CUDA.jl cannot use the GPU: CUDA driver too old")
    @test_throws reason XBench.Cuda(Front, "cuda", false)
end
