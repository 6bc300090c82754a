include("tullio.jl")
include("pullback.jl")
