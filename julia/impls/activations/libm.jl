# The standard library has no erf, but the libm that ships with Julia does.

@noinline libm_erf(x::Float64) = ccall((:erf, Base.Math.libm), Float64, (Float64,), x)
@noinline libm_erf(x::Float32) = ccall((:erff, Base.Math.libm), Float32, (Float32,), x)
libm_erf(x::Float16) = Float16(libm_erf(Float32(x)))
