using LoopVectorization

include("tullio.jl")
