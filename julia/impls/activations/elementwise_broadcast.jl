module Primitives

    include("libm.jl")

    const erf = libm_erf

end

elementwise!(f::F, y, arrays...) where {F} = y .= f.(arrays...)

include("elementwise.jl")
