broadcasted(A, B, C) = vec(sum(A .* log.(B ./ C'); dims = 2))

function broadcasted_gradient(A, B, C, incoming)
    logs = vec(sum(log.(B ./ C'); dims = 2))
    return from_logs(logs, A, B, C, incoming)
end

"The result and the gradients, given Σⱼ log(Bᵢⱼ/Cⱼ)."
function from_logs(logs, A, B, C, incoming)
    weights = incoming .* A
    return A .* logs, incoming .* logs, weights ./ B, -sum(weights) ./ C
end

function summed_logs(B, C)
    logs = zeros(eltype(B), size(B, 1))
    for j in axes(B, 2), i in axes(B, 1)
        logs[i] += log(B[i, j] / C[j])
    end
    return logs
end

loop(A, B, C) = A .* summed_logs(B, C)
loop_gradient(A, B, C, incoming) = from_logs(summed_logs(B, C), A, B, C, incoming)
