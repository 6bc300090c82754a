exponentials!(y, x) = y .= exp.(x)

"softmax(f.(x)), where f is `identity` or `-`."
function softmax!(f::F, p, x, dims) where {F}
    p .= exp.(f.(x) .- maximum(f, x; dims))
    return p ./= sum(p; dims)
end

function log_softmax!(y, x, dims)
    y .= x .- maximum(x; dims)
    return y .-= log.(sum(exp, y; dims))
end

include("softmax_pull.jl")
include("softmax.jl")
