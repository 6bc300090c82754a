# The softmax family, over the including file's `softmax!`, `log_softmax!` and their gradients.

# The tuned variants keep their outputs between calls, which spares the collector.
with_outputs(x, setting) = x, setting, similar(x)
with_outputs(x, setting, incoming) = x, setting, incoming, similar(x), similar(x)

"The result and gradient of softmax(f.(x)), where f is `identity` or `-`."
function signed_gradient(f::F, x, axis, incoming, p = similar(x), dx = similar(x)) where {F}
    softmax!(f, p, x, axis)
    return p, pull_softmax!(f, dx, p, incoming, axis)
end

softmax_forward(x, axis, p = similar(x)) = softmax!(identity, p, x, axis)
softmax_gradient(x, axis, rest...) = signed_gradient(identity, x, axis, rest...)

softmin_forward(x, axis, p = similar(x)) = softmax!(-, p, x, axis)
softmin_gradient(x, axis, rest...) = signed_gradient(-, x, axis, rest...)

log_softmax_forward(x, axis, y = similar(x)) = log_softmax!(y, x, axis)

function log_softmax_gradient(x, axis, incoming, y = similar(x), dx = similar(x))
    log_softmax!(y, x, axis)
    return y, pull_log_softmax!(dx, y, incoming, axis)
end

axis_for(x, kind) = kind == "channel" ? 2 : ndims(x)

softmax_activation_forward(x, kind, rest...) = softmax_forward(
    x,
    axis_for(x, kind),
    rest...,
)
softmax_activation_gradient(x, kind, rest...) = softmax_gradient(
    x,
    axis_for(x, kind),
    rest...,
)

softmax_output_forward(x, label, p = similar(x)) = softmax!(identity, p, x, 2)

function softmax_output_gradient(x, label, incoming, p = similar(x), dx = similar(x))
    softmax!(identity, p, x, 2)
    dx .= eltype(x)(0.5 / size(x, 1)) .* (p .- label)
    return p, dx
end
