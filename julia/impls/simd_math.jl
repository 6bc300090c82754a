# Base's exp, log and cos branch, so a loop over them takes one element at a time. These do not,
# and the compiler turns a loop over them into SIMD. Each covers just the range that the workloads
# need. python_impls/simd/simd_math.py has the same formulas for numba.

module SimdMath

include("activations/libm.jl")

const Wide = Union{Float32, Float64}

const LOG2 = Base.log(2)
const EXPM1_SERIES = ntuple(k -> 1 / factorial(k), 13)
const ATANH_SERIES = ntuple(k -> 1 / (2k - 1), 16)
const SINE_SERIES = ntuple(k -> (-1)^(k - 1) * prod(2π / j for j in 1:(2k - 1)), 11)

"The polynomial with the first N coefficients in Float32, and the first W in Float64."
@inline function series(x::T, all, ::Val{N}, ::Val{W}) where {T, N, W}
    return evalpoly(x, ntuple(k -> T(all[k]), Val(T === Float32 ? N : W)))
end

"2ᵏ and p such that eˣ = 2ᵏ(1 + p), for x ≤ 0."
@inline function split_exp(x::T) where {T <: Wide}
    U, bits, bias = Base.uinttype(T), Base.significand_bits(T), Base.exponent_bias(T)
    lowest = T(-bias * LOG2) # its 2ᵏ has no bits set, and so is zero
    x = ifelse(x < lowest, lowest, x)
    # Adding this rounds to a whole number, and leaves k's biased exponent in the low bits.
    rounder = T(1.5 * 2.0^bits + bias)
    rounded = muladd(x, T(1 / LOG2), rounder)
    k = rounded - rounder
    # log(2) in two parts, the first short enough that its product with k is exact.
    r = muladd(k, T(2.1219444005469057e-4), muladd(k, T(-0.693359375), x))
    scale = reinterpret(T, reinterpret(U, rounded) << bits)
    return scale, r * series(r, EXPM1_SERIES, Val(7), Val(13))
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
    return 2s * series(s * s, ATANH_SERIES, Val(7), Val(16))
end

"From x = 2ᵏm, with m between √½ and √2. NaN unless x is positive, normal and finite."
@inline function log(x::T) where {T <: Wide}
    I, bits = Base.inttype(T), Base.significand_bits(T)
    k = (reinterpret(I, x) - reinterpret(I, T(sqrt(0.5)))) >> bits
    m = reinterpret(T, reinterpret(I, x) - (k << bits))
    s = (m - 1) / (m + 1)
    y = muladd(T(k % Int32), T(LOG2), 2s * series(s * s, ATANH_SERIES, Val(5), Val(10)))
    return ifelse((floatmin(T) <= x) & (x <= floatmax(T)), y, T(NaN))
end

"sin(2πt), for |t| ≤ ¼."
@inline quarter_sine(t) = t * series(t * t, SINE_SERIES, Val(7), Val(11))

@inline cos2pi(x::T) where {T <: Wide} = quarter_sine(T(0.25) - abs(x - round(x)))

@inline function sin2pi(x::T) where {T <: Wide}
    r = x - round(x)
    return quarter_sine(ifelse(abs(r) > T(0.25), copysign(T(0.5), r) - r, r))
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

for f in (:exp, :expm1, :log1p, :log, :cos2pi, :sin2pi, :tanh, :erf)
    @eval @inline $f(x::Float16) = Float16($f(Float32(x)))
end

end
