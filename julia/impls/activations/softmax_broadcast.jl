# `maximum` orders NaN and signed zeros, which a shift for stability has no need of.
peaks(f::F, x, dims) where {F} = @fastmath mapreduce(
    f,
    max,
    x;
    dims,
    init = typemin(eltype(x)),
)

exponentials!(y, x) = y .= exp.(x)

"softmax(f.(x)), where f is `identity` or `-`."
function softmax!(f::F, p, x, dims) where {F}
    p .= exp.(f.(x) .- peaks(f, x, dims))
    return p ./= sum(p; dims)
end

function log_softmax!(y, x, dims)
    y .= x .- peaks(identity, x, dims)
    return y .-= log.(sum(exp, y; dims))
end

include("softmax.jl")
