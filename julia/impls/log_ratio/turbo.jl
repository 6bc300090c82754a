using LoopVectorization

include("base.jl")

forward(A, B, C) = vec(sum(@turbo(A .* log.(B ./ C')); dims = 2))

function gradient(A, B, C, incoming)
    logs = zero(A)
    @turbo for j in axes(B, 2), i in axes(B, 1)
        logs[i] += log(B[i, j] / C[j])
    end
    return from_logs(logs, A, B, C, incoming)
end
