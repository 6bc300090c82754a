using LoopVectorization: vmap!

module Primitives

    using LoopVectorization: SLEEFPirates, VectorizationBase

    const erf = VectorizationBase.verf
    const ifelse = VectorizationBase.ifelse
    const tanh = SLEEFPirates.tanh_fast

end

const elementwise! = vmap!

include("elementwise.jl")
