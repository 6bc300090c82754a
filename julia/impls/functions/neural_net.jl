using LinearAlgebra: dot

softplus(v) = max(v, zero(v)) + log1p(exp(-abs(v)))
sigmoid(v) = inv(1 + exp(-v))

array(w1, w2, w3, x) = sigmoid(dot(w3, softplus.(w2 * softplus.(w1 * x))))

# At ten units a call into BLAS costs more than its arithmetic.
function layer(w, x)
    y = zeros(eltype(x), size(w, 1))
    @inbounds for j in axes(w, 2), i in axes(w, 1)
        y[i] = muladd(w[i, j], x[j], y[i])
    end
    return map!(softplus, y, y)
end

loop(w1, w2, w3, x) = sigmoid(dot(w3, layer(w2, layer(w1, x))))

steps(emit, w1, w2, w3, x) = emit(loop(w1, w2, w3, x))
