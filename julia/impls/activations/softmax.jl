# The softmax family, over the including file's `softmax` and `log_softmax`.

"The gradient of p = softmax(x), times `sign`."
pull_back(p, incoming, dims, sign = 1) = sign .* p .* (incoming .- sum(incoming .* p; dims))

softmax_forward(x, axis) = softmax(identity, x, axis)

function softmax_gradient(x, axis, incoming)
    p = softmax(identity, x, axis)
    return p, pull_back(p, incoming, axis)
end

softmin_forward(x, axis) = softmax(-, x, axis)

function softmin_gradient(x, axis, incoming)
    p = softmax(-, x, axis)
    return p, pull_back(p, incoming, axis, -1)
end

log_softmax_forward(x, axis) = log_softmax(x, axis)

function log_softmax_gradient(x, axis, incoming)
    y = log_softmax(x, axis)
    dx = exponentials(y)
    dx .= incoming .- dx .* sum(incoming; dims = axis)
    return y, dx
end

axis_for(x, kind) = kind == "channel" ? 2 : ndims(x)

softmax_activation_forward(x, kind) = softmax_forward(x, axis_for(x, kind))
softmax_activation_gradient(x, kind, incoming) = softmax_gradient(
    x,
    axis_for(x, kind),
    incoming,
)

softmax_output_forward(x, label) = softmax_forward(x, 2)

function softmax_output_gradient(x, label, incoming)
    p = softmax_forward(x, 2)
    return p, eltype(x)(0.5 / size(x, 1)) .* (p .- label)
end
