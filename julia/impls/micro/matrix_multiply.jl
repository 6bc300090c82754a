using LinearAlgebra

plain(a, b) = a * b

with_output(a, b) = a, b, similar(a, size(a, 1), size(b, 2))
tuned(a, b, product) = mul!(product, a, b)
