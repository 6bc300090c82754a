# The softmax family's gradients as whole-array expressions, over the including file's
# `exponentials!`.

function pull_softmax!(f::F, dx, p, incoming, dims) where {F}
    dx .= incoming .* p
    return dx .= f.(dx .- p .* sum(dx; dims))
end

function pull_log_softmax!(dx, y, incoming, dims)
    exponentials!(dx, y)
    return dx .= incoming .- dx .* sum(incoming; dims)
end
