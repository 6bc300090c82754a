# Kernels on SIMD vectors, with weights packed beforehand and buffers that are kept. Bias, ReLU6 and
# the residual sum are applied in registers, so each layer is one pass.
# Features are channels × height × width, with the channels padded to whole vectors by zeros.

include("network.jl")
include("shares.jl")
include("vectors.jl")

# A tile of a 1×1 convolution is two vectors of channels by this many pixels, all in registers.
const PIXELS = REGISTERS == 32 ? 7 : 6

struct Layer{T}
    weight::Array{T, 3} # two vectors of outputs × (in · taps) × such pairs
    bias::Vector{T}
    outputs::Int # without the padding
end

function Layer(kernel, bias::Vector{T}) where {T}
    weight, pair = reshape(kernel, length(bias), :), 2lanes(T)
    padded = zeros(T, cld(length(bias), pair) * pair, size(weight, 2))
    padded[axes(weight, 1), :] = weight
    packed = permutedims(reshape(padded, pair, :, size(weight, 2)), (1, 3, 2))
    return Layer{T}(packed, [bias; zeros(T, mod(-length(bias), lanes(T)))], length(bias))
end

"Features in a buffer that may be longer than they are."
struct Features{T}
    buffer::Vector{T}
    channels::Int
    height::Int
    width::Int
end

function features!(buffer, channels, height, width)
    length(buffer) < channels * height * width && resize!(buffer, channels * height * width)
    return Features(buffer, channels, height, width)
end

function build(image::Array{T}, weights) where {T}
    patches = zeros(T, 27, shrink(size(image, 1), 2), shrink(size(image, 2), 2))
    # All layers share four buffers, which then stay in cache.
    return image, network(Layer, weights), (; patches, buffers = ntuple(_ -> T[], 4))
end

function infer(image, net, scratch)
    own, spare, wide, filtered = scratch.buffers
    patches = Features(vec(patches!(scratch.patches, image)), size(scratch.patches)...)
    x, outputs = pointwise!(own, patches, net.stem, true), net.stem.outputs
    for block in net.blocks
        y = isnothing(block.expand) ? x : pointwise!(wide, x, block.expand, true)
        y = depthwise!(filtered, y, block.depthwise, block.stride)
        adds = block.stride == 1 && block.project.outputs == outputs
        x = pointwise!(spare, y, block.project, false, adds ? x.buffer : empty(own))
        own, spare, outputs = spare, own, block.project.outputs
    end
    return classify(pointwise!(wide, x, net.head, true), net.classifier)
end

function classify(x, layer)
    pixels = x.height * x.width
    features = reshape(view(x.buffer, 1:(x.channels * pixels)), x.channels, pixels)
    means, logits = sum(features; dims = 2) ./ pixels, copy(layer.bias)
    # BLAS would bring a second pool of threads.
    in_shares(length(logits)) do classes
        @inbounds for c in eachindex(means)
            @simd ivdep for class in classes
                logits[class] = muladd(layer.weight[class, c], means[c], logits[class])
            end
        end
    end
    return logits
end

activate(v::Vec{N, T}) where {N, T} = clip(v, splat(zero(T)), splat(T(6)))

"A 1×1 convolution, plus `residual` unless that is empty."
function pointwise!(buffer, x, layer, activated, residual = empty(buffer))
    y = features!(buffer, length(layer.bias), x.height, x.width)
    pixels, pairs = x.height * x.width, size(layer.weight, 3)
    tiles = cld(pixels, PIXELS)
    # Whichever is larger, the weights or the features, is shared out and read only once.
    by_weights = y.channels > pixels
    in_shares(by_weights ? pairs : tiles) do share
        for outer in share, inner in 1:(by_weights ? tiles : pairs)
            pair, tile = by_weights ? (outer, inner) : (inner, outer)
            if 2pair * lanes(eltype(y.buffer)) <= y.channels
                tile!(y, x, layer, pair, tile, residual, activated, Val(2))
            else
                tile!(y, x, layer, pair, tile, residual, activated, Val(1))
            end
        end
    end
    return y
end

@inline function tile!(
    y::Features{T},
    x,
    layer,
    pair,
    tile,
    residual,
    activated,
    vectors,
) where {T}
    N, inputs = lanes(T), size(layer.weight, 2)
    channels = ntuple(v -> (2pair + v - 3) * N, vectors)
    # A tile that passes the end does the last pixel again.
    pixels = ntuple(p -> min((tile - 1) * PIXELS + p, x.height * x.width) - 1, Val(PIXELS))
    totals = ntuple(_ -> map(c -> load(layer.bias, c), channels), Val(PIXELS))
    for k in 1:inputs
        first = 2N * (inputs * (pair - 1) + k - 1)
        weights = ntuple(v -> load(layer.weight, first + (v - 1) * N), vectors)
        totals = map(pixels, totals) do pixel, sums
            @inline
            seen = splat(@inbounds x.buffer[pixel * x.channels + k])
            return map((weight, sum) -> multiply_add(weight, seen, sum), weights, sums)
        end
    end
    map(pixels, totals) do pixel, sums
        @inline
        return map(channels, sums) do channel, sum
            @inline
            at = pixel * y.channels + channel
            total = isempty(residual) ? sum : add(sum, load(residual, at))
            return store!(y.buffer, at, activated ? activate(total) : total)
        end
    end
    return nothing
end

function depthwise!(buffer, x, layer, stride)
    y = features!(buffer, x.channels, shrink(x.height, stride), shrink(x.width, stride))
    in_shares(y.width) do columns
        for j in columns, vector in 0:(x.channels ÷ lanes(eltype(buffer)) - 1)
            column!(y, x, layer, stride, j, vector)
        end
    end
    return y
end

"One vector of channels down one column, with its nine weights in registers."
@inline function column!(y::Features{T}, x, layer, stride, j, vector) where {T}
    N, zeros = lanes(T), splat(zero(T))
    bias, first = load(layer.bias, N * vector), 18N * (vector ÷ 2) + N * (vector % 2)
    columns = stride * (j - 1) .+ (-1, 0, 1)
    # A column in the padding reads the nearest one, with weights of zero.
    starts = clamp.(columns, 0, x.width - 1) .* (x.height * x.channels) .+ N * vector
    @inline weight(down, across) = 0 <= columns[across] < x.width ?
        load(layer.weight, first + 2N * (3across + down - 4)) :
        zeros
    @inline weights(down) = (weight(down, 1), weight(down, 2), weight(down, 3))
    @inline row(i) = map(start -> load(x.buffer, start + i * x.channels), starts)
    top, middle, bottom = weights(1), weights(2), weights(3)
    above = padding = (zeros, zeros, zeros)
    for i in 0:(y.height - 1)
        level = row(stride * i)
        below = stride * i + 1 < x.height ? row(stride * i + 1) : padding
        total = add_row(bottom, below, add_row(middle, level, add_row(top, above, bias)))
        store!(
            y.buffer,
            ((j - 1) * y.height + i) * y.channels + N * vector,
            activate(total),
        )
        above = stride == 1 ? level : below
    end
    return nothing
end

@inline function add_row(weights, seen, total)
    total = multiply_add(weights[1], seen[1], total)
    total = multiply_add(weights[2], seen[2], total)
    return multiply_add(weights[3], seen[3], total)
end
