using Tullio
import ForwardDiff

forward(A, B, C) = @tullio s[i] := A[i] * log(B[i, j] / C[j]) grad = Dual

include("pullback.jl")
