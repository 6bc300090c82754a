include("tullio_turbo.jl")
include("pullback.jl")
