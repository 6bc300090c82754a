include("simd.jl")

function elementwise!(f::F, y, arrays::Vararg{Any, N}) where {F, N}
    @inbounds @simd ivdep for i in eachindex(y, arrays...)
        y[i] = f(ntuple(k -> @inbounds(arrays[k][i]), Val(N))...)
    end
    return y
end

include("elementwise.jl")
