# Whole-array operations only, so that it runs on a GPU. Features are channels × height × width.

include("network.jl")

"A kernel becomes out × (in · taps), with the taps running down each column of the window first."
build(image, weights) = image,
    network((w, bias) -> (; weight = reshape(w, size(w, 1), :), bias), weights)

"The nine views of x, padded with zeros, that a 3×3 window sees."
function taps(x, stride)
    channels, height, width = size(x)
    padded = fill!(similar(x, channels, height + 2, width + 2), 0)
    padded[:, 2:(end - 1), 2:(end - 1)] .= x
    return ntuple(Val(9)) do tap
        across, down = divrem(tap - 1, 3)
        return view(padded, :, (1:stride:height) .+ down, (1:stride:width) .+ across)
    end
end

function stem(image, layer)
    views = taps(permutedims(image, (3, 1, 2)), 2)
    patches = similar(image, 27, size(views[1], 2), size(views[1], 3))
    for (tap, seen) in enumerate(views)
        patches[(3tap - 2):(3tap), :, :] .= seen
    end
    return pointwise(relu6, patches, layer)
end

function pointwise(activation::F, x, layer) where {F}
    y = layer.weight * reshape(x, size(x, 1), :)
    y .= activation.(y .+ layer.bias)
    return reshape(y, :, size(x, 2), size(x, 3))
end

function depthwise(x, layer, stride)
    views = taps(x, stride)
    y = similar(x, size(views[1])) .= layer.bias
    for (tap, seen) in enumerate(views)
        y .+= view(layer.weight, :, tap) .* seen
    end
    return y .= relu6.(y)
end

pool(x) = vec(sum(x; dims = (2, 3))) ./ (size(x, 2) * size(x, 3))
