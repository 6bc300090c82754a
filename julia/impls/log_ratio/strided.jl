using Strided

forward(A, B, C) = vec(sum(@strided(A .* log.(B ./ C')); dims = 2))
