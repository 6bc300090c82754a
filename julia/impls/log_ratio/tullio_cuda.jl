using CUDA, KernelAbstractions

include("tullio.jl")
