# Base's exp, log1p and tanh branch, so a loop over them takes one element at a time. These do
# not, and the compiler turns a loop over them into SIMD. Each covers just the range that the
# activations need, to within a few units in the last place.

module Primitives

include("libm.jl")

const Wide = Union{Float32, Float64}

const EXPM1_SERIES = ntuple(k -> 1 / factorial(k), 13)
const ATANH_SERIES = ntuple(k -> 1 / (2k - 1), 16)

"As many of the coefficients as x's precision needs."
@inline series(x::Float32, all) = evalpoly(x, ntuple(k -> Float32(all[k]), Val(7)))
@inline series(x::Float64, all) = evalpoly(x, all)

"2ᵏ and p such that eˣ = 2ᵏ(1 + p), for x ≤ 0."
@inline function split_exp(x::T) where {T <: Wide}
    U, bits, bias = Base.uinttype(T), Base.significand_bits(T), Base.exponent_bias(T)
    lowest = T(-bias * log(2)) # its 2ᵏ has no bits set, and so is zero
    x = ifelse(x < lowest, lowest, x)
    # Adding this rounds to a whole number, and leaves k's biased exponent in the low bits.
    rounder = T(1.5 * 2.0^bits + bias)
    rounded = muladd(x, T(1 / log(2)), rounder)
    k = rounded - rounder
    # log(2) in two parts, the first short enough that its product with k is exact.
    r = muladd(k, T(2.1219444005469057e-4), muladd(k, T(-0.693359375), x))
    return reinterpret(T, reinterpret(U, rounded) << bits), r * series(r, EXPM1_SERIES)
end

@inline function exp(x::Wide)
    scale, p = split_exp(x)
    return muladd(scale, p, scale)
end

@inline function expm1(x::Wide)
    scale, p = split_exp(x)
    return muladd(scale, p, scale - 1)
end

"For 0 ≤ x ≤ 1, as 2·atanh(x/(2 + x))."
@inline function log1p(x::Wide)
    s = x / (2 + x)
    return 2s * series(s * s, ATANH_SERIES)
end

@inline function tanh(x::Wide)
    e = expm1(-2 * abs(x))
    return copysign(e / (e + 2), x)
end

"Abramowitz and Stegun's formula 7.1.26, good to 1.5e-7: enough for Float32 alone."
@inline function erf(x::Float32)
    t = inv(muladd(0.3275911f0, abs(x), 1.0f0))
    p = evalpoly(
        t,
        (0.254829592f0, -0.284496736f0, 1.421413741f0, -1.453152027f0, 1.061405429f0),
    )
    return copysign(1 - t * p * exp(-x * x), x)
end
erf(x::Float64) = libm_erf(x)

for f in (:exp, :expm1, :log1p, :tanh, :erf)
    @eval @inline $f(x::Float16) = Float16($f(Float32(x)))
end

end
