using LinearAlgebra: dot

softplus(v) = max(v, zero(v)) + log1p(exp(-abs(v)))
sigmoid(v) = inv(1 + exp(-v))

array(w1, w2, w3, x) = sigmoid(dot(w3, softplus.(w2 * softplus.(w1 * x))))

# Not inlined, or Libtask would record each of its steps too.
steps(emit, w1, w2, w3, x) = emit(@noinline array(w1, w2, w3, x))
