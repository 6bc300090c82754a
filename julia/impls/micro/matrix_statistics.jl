using LinearAlgebra
using Statistics

"Puts the trials last, so that each block is contiguous, as it is in NumPy."
by_trial(blocks) = (permutedims(blocks, (3, 4, 2, 1)),)

variation(traces) = std(traces) / mean(traces)

function plain(blocks)
    trials = size(blocks, 4)
    in_a_row, in_a_square = similar(blocks, trials), similar(blocks, trials)
    for trial in 1:trials
        a, b, c, d = (blocks[:, :, block, trial] for block in 1:4)
        P = [a b c d]
        Q = [a b; c d]
        in_a_row[trial] = tr((P' * P)^4)
        in_a_square[trial] = tr((Q' * Q)^4)
    end
    return variation(in_a_row), variation(in_a_square)
end

# `mul!` would choose BLAS's symmetric product, which is the slower at this size.
function trace_of_power!(gram, square, M::Matrix{T}) where {T}
    BLAS.gemm!('T', 'N', one(T), M, M, zero(T), gram)
    BLAS.gemm!('N', 'N', one(T), gram, gram, zero(T), square)
    BLAS.gemm!('N', 'N', one(T), square, square, zero(T), gram)
    return tr(gram)
end

function tuned(blocks)
    n, trials = size(blocks, 1), size(blocks, 4)
    in_a_row, in_a_square = similar(blocks, trials), similar(blocks, trials)
    P, P_gram, P_square = similar(blocks, n, 4n),
        similar(blocks, 4n, 4n),
        similar(blocks, 4n, 4n)
    Q, Q_gram, Q_square = similar(blocks, 2n, 2n),
        similar(blocks, 2n, 2n),
        similar(blocks, 2n, 2n)
    for trial in 1:trials
        @inbounds for block in 0:3, j in 1:n, i in 1:n
            value = blocks[i, j, block + 1, trial]
            P[i, block * n + j] = value
            Q[block ÷ 2 * n + i, block % 2 * n + j] = value
        end
        in_a_row[trial] = trace_of_power!(P_gram, P_square, P)
        in_a_square[trial] = trace_of_power!(Q_gram, Q_square, Q)
    end
    return variation(in_a_row), variation(in_a_square)
end
