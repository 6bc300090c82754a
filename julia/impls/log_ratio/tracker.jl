include("base.jl")

const forward = broadcasted

include("pullback.jl")
