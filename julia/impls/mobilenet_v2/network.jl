# The network's structure, over the including file's `stem`, `pointwise`, `depthwise` and `pool`.

const STRIDES = (1, 2, 1, 2, 1, 1, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 1)

struct Block{L}
    expand::Union{L, Nothing}
    depthwise::L
    project::L
    stride::Int
end

"`layer(weight, bias)` turns each convolution's arrays into the form that the kernels take."
function network(layer, weights)
    named(name) = layer(weights["$name.weight"], weights["$name.bias"])
    blocks = map(enumerate(STRIDES)) do (i, stride)
        return Block(
            i > 1 ? named("expand$i") : nothing,
            named("depthwise$i"),
            named("project$i"),
            stride,
        )
    end
    classifier = (weight = weights["classifier.weight"], bias = weights["classifier.bias"])
    return (; stem = named("stem"), blocks, head = named("head"), classifier)
end

relu6(v) = ifelse(v > 6, oftype(v, 6), ifelse(v > 0, v, zero(v)))

"The length of an axis after a 3×3 convolution with one pixel of padding."
shrink(n, stride) = (n - 1) ÷ stride + 1

function inverted_residual(x, block)
    y = isnothing(block.expand) ? x : pointwise(relu6, x, block.expand)
    y = pointwise(identity, depthwise(y, block.depthwise, block.stride), block.project)
    return block.stride == 1 && size(y) == size(x) ? (y .+= x) : y
end

function forward(image, net)
    x = foldl(inverted_residual, net.blocks; init = stem(image, net.stem))
    return net.classifier.weight * pool(pointwise(relu6, x, net.head)) .+
        net.classifier.bias
end
