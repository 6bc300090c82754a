"The first two runs of n² entries, as matrices that share x's memory."
factors(x, n) = reshape(view(x, 1:(n^2)), n, n), reshape(view(x, (n^2 + 1):(2n^2)), n, n)

function array(x, n)
    a, b = factors(x, n)
    c = a * b
    return @. c = log(c + a - b)
end

# Not inlined, or Libtask would record each of its steps too.
steps(emit, x, n) = emit(@noinline array(x, n))
