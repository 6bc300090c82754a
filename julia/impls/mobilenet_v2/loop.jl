# BLAS for the 1×1 convolutions and SIMD loops for the rest, into buffers that each layer keeps.
# Features are channels × height × width, so that every inner loop runs along the channels.

using LinearAlgebra: mul!

include("network.jl")

mutable struct Layer{T}
    const weight::Matrix{T} # out × (in · taps)
    const bias::Vector{T}
    output::Array{T, 3}
end

Layer(weight, bias) = Layer(
    reshape(weight, size(weight, 1), :),
    bias,
    similar(bias, 0, 0, 0),
)

build(image, weights) = image, network(Layer, weights)

function output!(layer, height, width)
    shape = (length(layer.bias), height, width)
    size(layer.output) == shape || (layer.output = similar(layer.bias, shape))
    return layer.output
end

function each_column(f::F, width) where {F}
    Threads.nthreads() == 1 && return foreach(f, 1:width)
    Threads.@threads for j in 1:width
        f(j)
    end
end

function stem(image, layer)
    height, width = shrink(size(image, 1), 2), shrink(size(image, 2), 2)
    patches = similar(image, 27, height, width)
    each_column(width) do j
        @inbounds for i in 1:height, across in 0:2, down in 0:2, c in 1:3
            at = CartesianIndex(2i + down - 2, 2j + across - 2, c)
            seen = checkbounds(Bool, image, at) ? image[at] : zero(eltype(image))
            patches[c + 3down + 9across, i, j] = seen
        end
    end
    return pointwise(relu6, patches, layer)
end

function pointwise(activation::F, x, layer) where {F}
    y, bias = output!(layer, size(x, 2), size(x, 3)), layer.bias
    mul!(reshape(y, size(y, 1), :), layer.weight, reshape(x, size(x, 1), :))
    each_column(size(y, 3)) do j
        @inbounds for i in axes(y, 2)
            @simd ivdep for c in axes(y, 1)
                y[c, i, j] = activation(y[c, i, j] + bias[c])
            end
        end
    end
    return y
end

function depthwise(x, layer, stride)
    y = output!(layer, shrink(size(x, 2), stride), shrink(size(x, 3), stride))
    each_column(size(y, 3)) do j
        for i in axes(y, 2)
            window!(y, i, j, x, stride * (i - 1) + 1, stride * (j - 1) + 1, layer)
        end
    end
    return y
end

"One output pixel, from the 3×3 window centred on x's (row, column)."
@inline function window!(y, i, j, x, row, column, layer)
    weight, bias = layer.weight, layer.bias
    # A tap in the padding reads the nearest pixel and counts for nothing, which spares a branch.
    taps = ntuple(Val(9)) do tap
        r, c = row + (tap - 1) % 3 - 1, column + (tap - 1) ÷ 3 - 1
        near_r, near_c = clamp(r, 1, size(x, 2)), clamp(c, 1, size(x, 3))
        return near_r, near_c, eltype(x)(near_r == r && near_c == c)
    end
    @inbounds @simd ivdep for channel in axes(y, 1)
        total = bias[channel]
        Base.Cartesian.@nexprs 9 tap -> begin
            r, c, inside = taps[tap]
            total = muladd(inside * weight[channel, tap], x[channel, r, c], total)
        end
        y[channel, i, j] = relu6(total)
    end
end

pool(x) = vec(sum(x; dims = (2, 3))) ./ (size(x, 2) * size(x, 3))
