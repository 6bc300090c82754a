module Primitives

    include("libm.jl")

    const erf = libm_erf

end

elementwise(f::F, arrays...) where {F} = f.(arrays...)

include("elementwise.jl")
