"""exp, log, cos and the like with no branch or library call, so that numba's loops become SIMD.

Each covers just the range that the workloads need. julia/impls/simd_math.jl has the same formulas.
A Python float is a float64 to numba, so constants go through `type(x)` to keep x's precision.
"""
# mypy: allow-untyped-decorators

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import njit, types
from numba.extending import intrinsic

# What Julia's @simd and muladd allow: sums in any order, fused products, and no test for zero.
loop = njit(error_model="numpy", fastmath={"reassoc", "contract"})
# No reordering in these, which count on each rounding. Only compiled code can call them.
formula = njit(
    error_model="numpy",
    fastmath={"contract"},
    forceinline=True,
    no_cpython_wrapper=True,
    no_cfunc_wrapper=True,
)

LOG2 = math.log(2)
EXPM1_SERIES = [1 / math.factorial(k) for k in range(1, 14)]
ATANH_SERIES = [1 / k for k in range(1, 32, 2)]
SINE_SERIES = [(-1) ** (k // 2) * math.tau**k / math.factorial(k) for k in range(1, 22, 2)]
ERF_SERIES = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429]


@intrinsic
def bits_of(_: Any, x: Any) -> Any:
    whole = types.Integer.from_bitwidth(x.bitwidth)
    return whole(x), lambda context, b, _, args: b.bitcast(args[0], context.get_value_type(whole))


@intrinsic
def from_bits(_: Any, bits: Any, like: Any) -> Any:
    whole = types.Integer.from_bitwidth(like.bitwidth)
    return like(whole, like), lambda _, b, __, args: b.bitcast(args[0], args[1].type)


@intrinsic
def by_precision(_: Any, x: Any, narrow: Any, wide: Any) -> Any:
    """`narrow` if x is a float32, and else `wide`."""
    return wide(x, wide, wide), lambda _, __, ___, args: args[1 if x.bitwidth == 32 else 2]


@intrinsic
def larger(_: Any, a: Any, b: Any) -> Any:
    """`max` without its rules for NaN and −0, which keep a loop from being vectorised."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flags = ("nnan", "nsz")
        return builder.select(builder.fcmp_ordered(">", *args, flags=flags), *args, flags=flags)

    return a(a, a), emit


def polynomial(coefficients: Sequence[float], narrow: int, wide: int) -> Any:
    """The one with the first `narrow` coefficients in float32, and the first `wide` in float64.

    Horner's rule is written out, since a loop here would keep the caller's from being vectorised.
    """

    @intrinsic
    def evaluate(_: Any, x: Any) -> Any:
        *lower, highest = coefficients[: narrow if x.bitwidth == 32 else wide]

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            total, fused = context.get_constant(x, highest), ("contract",)
            for coefficient in reversed(lower):
                product = builder.fmul(total, args[0], flags=fused)
                total = builder.fadd(product, context.get_constant(x, coefficient), flags=fused)
            return total

        return x(x), emit

    return evaluate


expm1_series = polynomial(EXPM1_SERIES, 7, 13)
log1p_series = polynomial(ATANH_SERIES, 7, 16)
log_series = polynomial(ATANH_SERIES, 5, 10)
sine_series = polynomial(SINE_SERIES, 7, 11)
erf_series = polynomial(ERF_SERIES, 5, 5)


@formula
def split_exp(x: Any) -> tuple[Any, Any]:
    """2ᵏ and p such that eˣ = 2ᵏ(1 + p), for x ≤ 0."""
    real, bits, bias = type(x), by_precision(x, 23, 52), by_precision(x, 127, 1023)
    lowest = real(-bias * LOG2)  # its 2ᵏ has no bits set, and so is zero
    x = lowest if x < lowest else x
    # Adding this rounds to a whole number, and leaves k's biased exponent in the low bits.
    rounder = real((3 << (bits - 1)) + bias)
    rounded = x * real(1 / LOG2) + rounder
    k = rounded - rounder
    # log(2) in two parts, the first short enough that its product with k is exact.
    r = k * real(2.1219444005469057e-4) + (k * real(-0.693359375) + x)
    scale = from_bits(bits_of(rounded) << bits, x)
    return scale, r * expm1_series(r)


@formula
def exp(x: Any) -> Any:
    scale, p = split_exp(x)
    return scale * p + scale


@formula
def expm1(x: Any) -> Any:
    scale, p = split_exp(x)
    return scale * p + (scale - type(x)(1))


@formula
def log1p(x: Any) -> Any:
    """For 0 ≤ x ≤ 1, as 2·atanh(x/(2 + x))."""
    s = x / (type(x)(2) + x)
    return (s + s) * log1p_series(s * s)


@formula
def log(x: Any) -> Any:
    """From x = 2ᵏm, with m between √½ and √2. NaN unless x is positive, normal and finite."""
    real, bits, limits = type(x), by_precision(x, 23, 52), np.finfo(type(x))
    k = (bits_of(x) - bits_of(real(math.sqrt(0.5)))) >> bits
    m = from_bits(bits_of(x) - (k << bits), x)
    s = (m - real(1)) / (m + real(1))
    logarithm = (s + s) * log_series(s * s)
    y = real(np.int32(k)) * real(LOG2) + logarithm
    return y if (limits.tiny <= x) & (x <= limits.max) else real(math.nan)


@formula
def quarter_sine(t: Any) -> Any:
    """sin(2πt), for |t| ≤ ¼."""
    return t * sine_series(t * t)


@formula
def cos2pi(x: Any) -> Any:
    return quarter_sine(type(x)(0.25) - abs(x - np.rint(x)))


@formula
def sin2pi(x: Any) -> Any:
    real, r = type(x), x - np.rint(x)
    return quarter_sine(math.copysign(real(0.5), r) - r if abs(r) > real(0.25) else r)


@formula
def tanh(x: Any) -> Any:
    e = expm1(type(x)(-2) * abs(x))
    return math.copysign(e / (e + type(x)(2)), x)


@formula
def erf(x: Any) -> Any:
    """Abramowitz and Stegun's formula 7.1.26, good to 1.5e-7: enough for float32 alone."""
    if by_precision(x, False, True):
        return math.erf(x)
    one = type(x)(1)
    t = one / (type(x)(0.3275911) * abs(x) + one)
    return math.copysign(one - t * erf_series(t) * exp(-x * x), x)
