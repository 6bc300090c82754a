using Einsum

forward(A, B, C) = @einsum s[i] := A[i] * log(B[i, j] / C[j])
threaded(A, B, C) = @vielsum s[i] := A[i] * log(B[i, j] / C[j])
