# The CPU's SIMD vectors, with the few operations that the kernels need.

const Vec{N, T} = NTuple{N, VecElement{T}}

"The bytes in a vector register of the CPU that Julia compiles for, and how many there are."
function registers()
    Sys.ARCH === :x86_64 || return 16, 32
    # fatou-ignore discouraged-function: the runtime owns this string, and never frees it
    unsafe_string(Base.JLOptions().cpu_target) == "native" || return 16, 16
    cpu = Base.BinaryPlatforms.CPUID
    cpu.test_cpu_feature(cpu.JL_X86_avx512f) && return 64, 32
    return cpu.test_cpu_feature(cpu.JL_X86_avx) ? 32 : 16, 16
end

const VECTOR_BYTES, REGISTERS = registers()

lanes(::Type{T}) where {T} = VECTOR_BYTES ÷ sizeof(T)

splat(v::T) where {T} = ntuple(_ -> VecElement(v), Val(lanes(T)))

"The vector that follows the first `offset` elements. Bounds are not checked."
@inline function load(array::Array{T}, offset) where {T}
    at = Ptr{Vec{lanes(T), T}}(pointer(array, offset + 1))
    return GC.@preserve array unsafe_load(at)
end

@inline function store!(array::Array{T}, offset, v::Vec{N, T}) where {N, T}
    GC.@preserve array unsafe_store!(Ptr{Vec{N, T}}(pointer(array, offset + 1)), v)
    return nothing
end

"A function body from LLVM instructions on three vectors a, b and c, whose type is written V."
function instructions(N, T, text)
    V = Vec{N, T}
    element = T == Float64 ? "double" : T == Float32 ? "float" : "half"
    code = replace(text, "V" => "<$N x $element>")
    return :(@inline; Base.llvmcall($code, $V, Tuple{$V, $V, $V}, a, b, c))
end

"a·b + c"
@generated function multiply_add(a::Vec{N, T}, b::Vec{N, T}, c::Vec{N, T}) where {N, T}
    return instructions(
        N,
        T,
        """
        %product = fmul contract V %0, %1
        %sum = fadd contract V %product, %2
        ret V %sum""",
    )
end

add(a::Vec{N, T}, b::Vec{N, T}) where {N, T} = multiply_add(a, splat(one(T)), b)

"a, held between b and c"
@generated function clip(a::Vec{N, T}, b::Vec{N, T}, c::Vec{N, T}) where {N, T}
    return instructions(
        N,
        T,
        """
        %above = fcmp ogt V %0, %1
        %raised = select <$N x i1> %above, V %0, V %1
        %below = fcmp olt V %raised, %2
        %held = select <$N x i1> %below, V %raised, V %2
        ret V %held""",
    )
end
