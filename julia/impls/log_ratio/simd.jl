include("../simd_math.jl")

with_outputs(A, B, C) = A, B, C, similar(A)
with_outputs(A, B, C, incoming) = A, B, C, incoming, map(similar, (A, A, B, C))...

function summed_logs!(logs, B, C)
    fill!(logs, 0)
    @inbounds for j in axes(B, 2)
        @simd ivdep for i in axes(B, 1)
            logs[i] += SimdMath.log(B[i, j] / C[j])
        end
    end
    return logs
end

forward(A, B, C, s) = summed_logs!(s, B, C) .*= A

function gradient(A, B, C, incoming, s, dA, dB, dC)
    weights = s .= incoming .* A
    dB .= weights ./ B
    dC .= -sum(weights) ./ C
    logs = summed_logs!(dA, B, C)
    s .= A .* logs
    dA .= incoming .* logs
    return s, dA, dB, dC
end
