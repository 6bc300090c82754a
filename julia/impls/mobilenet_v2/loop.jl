# BLAS for the 1×1 convolutions and loops for the rest, with a new array for each layer.
# Features are channels × height × width, so that every inner loop runs along the channels.

using LinearAlgebra: BLAS, mul!

include("network.jl")
include("shares.jl")

"A kernel becomes out × (in · taps), with the taps running down each column of the window first."
build(image, weights) = image,
    network((w, bias) -> (; weight = reshape(w, size(w, 1), :), bias), weights)

"""
Julia's threads share out every layer, and each calls BLAS on its own part. If BLAS used threads
too, each pool would spin on the cores while the other needed them, and two threads lose to one.
"""
function infer(image, net)
    blas_threads = BLAS.get_num_threads()
    BLAS.set_num_threads(1)
    try
        return forward(image, net)
    finally
        BLAS.set_num_threads(blas_threads)
    end
end

function stem(image, layer)
    patches = similar(image, 27, shrink(size(image, 1), 2), shrink(size(image, 2), 2))
    return pointwise(relu6, patches!(patches, image), layer)
end

function pointwise(activation::F, x, layer) where {F}
    inputs, bias = reshape(x, size(x, 1), :), layer.bias
    y = similar(x, length(bias), size(inputs, 2))
    in_shares(size(y, 2)) do pixels
        @views mul!(y[:, pixels], layer.weight, inputs[:, pixels])
        @inbounds for pixel in pixels
            @simd for c in axes(y, 1)
                y[c, pixel] = activation(y[c, pixel] + bias[c])
            end
        end
    end
    return reshape(y, :, size(x, 2), size(x, 3))
end

function depthwise(x, layer, stride)
    y = similar(x, size(x, 1), shrink(size(x, 2), stride), shrink(size(x, 3), stride))
    in_shares(size(y, 3)) do columns
        for j in columns, i in axes(y, 2)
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
