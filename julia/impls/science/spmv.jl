using SparseArrays

plain(matrix, x) = matrix * x

"The matrix by compressed rows, then `x` and an output to keep."
function by_rows(matrix, x)
    rows = SparseMatrixCSC{eltype(matrix), UInt32}(copy(transpose(matrix)))
    return rows.colptr, rowvals(rows), nonzeros(rows), x, similar(x, size(matrix, 1))
end

function tuned(starts, columns, entries, x, y)
    @inbounds for row in eachindex(y)
        total = zero(eltype(y))
        for k in Int(starts[row]):(Int(starts[row + 1]) - 1)
            total = muladd(entries[k], x[columns[k]], total)
        end
        y[row] = total
    end
    return y
end
