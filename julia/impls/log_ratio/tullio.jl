# Tullio looks at what this module has loaded when the macro expands, so the files that include
# this one load LoopVectorization or CUDA first. Options go with the expression: set alone, they
# would change the default for every module in the process.

using Tullio

forward(A, B, C) = @tullio s[i] := A[i] * log(B[i, j] / C[j]) grad = Base
