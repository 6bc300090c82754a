# Each elementwise activation, and its slope given the input x and the output y. They have no
# branches, so the same text serves a scalar, a SIMD vector and a GPU thread. The including file
# supplies `Primitives`, where any that it leaves alone are Base's.

module Formulas

using ..Primitives: erf, exp, expm1, ifelse, log1p, tanh

const λ = 1.0507009873554805
const α = 1.6732632423543772

"The constant c in x's precision."
@inline like(x, c) = convert(eltype(x), c)

@inline relu(x) = ifelse(x <= 0, zero(x), x)
@inline relu_slope(x, y) = ifelse(x > 0, one(x), zero(x))

@inline leaky_relu(x) = ifelse(x > 0, x, like(x, 0.25) * x)
@inline leaky_relu_slope(x, y) = ifelse(x > 0, one(x), like(x, 0.25))

@inline elu(x) = ifelse(x > 0, x, like(x, 0.25) * expm1(-abs(x)))
@inline elu_slope(x, y) = ifelse(x > 0, one(x), y + like(x, 0.25))

@inline selu(x) = ifelse(x > 0, like(x, λ) * x, like(x, λ * α) * expm1(-abs(x)))
@inline selu_slope(x, y) = ifelse(x > 0, like(x, λ), y + like(x, λ * α))

@inline normal_cdf(x) = like(x, 0.5) * (1 + erf(like(x, sqrt(0.5)) * x))
@inline normal_pdf(x) = like(x, 1 / sqrt(2π)) * exp(like(x, -0.5) * x * x)
@inline gelu(x) = x * normal_cdf(x)
@inline gelu_slope(x, y) = normal_cdf(x) + x * normal_pdf(x)

@inline hard_sigmoid(x) = min(max(like(x, 0.2) * x + like(x, 0.5), zero(x)), one(x))
@inline hard_sigmoid_slope(x, y) = ifelse(abs(x) < like(x, 2.5), like(x, 0.2), zero(x))

@inline function sigmoid(x)
    small = exp(-abs(x))
    return ifelse(x > 0, one(x), small) / (1 + small)
end
@inline sigmoid_slope(x, y) = y * (1 - y)

@inline tanh_slope(x, y) = 1 - y * y

@inline softrelu(x) = relu(x) + log1p(exp(-abs(x)))
@inline softrelu_slope(x, y) = sigmoid(x)

@inline log_sigmoid(x) = -softrelu(-x)
@inline log_sigmoid_slope(x, y) = sigmoid(-x)

@inline mish(x) = x * tanh(softrelu(x))
@inline function mish_slope(x, y)
    t = tanh(softrelu(x))
    return t + x * sigmoid(x) * (1 - t * t)
end

@inline softsign(x) = x / (1 + abs(x))
@inline softsign_slope(x, y) = inv((1 + abs(x))^2)

const NAMES = (
    :relu,
    :leaky_relu,
    :elu,
    :selu,
    :gelu,
    :hard_sigmoid,
    :sigmoid,
    :tanh,
    :softrelu,
    :log_sigmoid,
    :mish,
    :softsign,
)

end
