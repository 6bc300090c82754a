# The convolutions that Flux and Lux call. Features are height × width × channels × 1.

using NNlib: conv

include("network.jl")

layer(w, bias) = (weight = permutedims(w, (3, 4, 2, 1)), bias = reshape(bias, 1, 1, :, 1))

build(image, weights) = image, network(layer, weights)

function convolve(activation::F, x, layer; options...) where {F}
    y = conv(
        x,
        layer.weight;
        flipped = true,
        options...,
    ) # flipped gives torch's cross-correlation
    return y .= activation.(y .+ layer.bias)
end

stem(image, layer) = convolve(
    relu6,
    reshape(image, size(image)..., 1),
    layer;
    stride = 2,
    pad = 1,
)
pointwise(activation, x, layer) = convolve(activation, x, layer)
depthwise(x, layer, stride) = convolve(
    relu6,
    x,
    layer;
    stride,
    pad = 1,
    groups = size(x, 3),
)
pool(x) = vec(sum(x; dims = (1, 2))) ./ (size(x, 1) * size(x, 2))
