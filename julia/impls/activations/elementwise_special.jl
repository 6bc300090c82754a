# A GPU cannot call libm. CUDA.jl has a device form of this erf.
module Primitives

    using SpecialFunctions: erf

end

elementwise!(f::F, y, arrays...) where {F} = y .= f.(arrays...)

include("elementwise.jl")
