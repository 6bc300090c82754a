@inline inlined(x) = sum(v -> exp(v), x) # inlined
