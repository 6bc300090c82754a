# A factorisation is written as the factors that NumPy returns for it. Its description also has
# the `forms` that SciPy and Julia's own destructuring give, and says `up_to` what it is unique.

using LinearAlgebra: LinearAlgebra, AbstractQ, Factorization

const AnyQR = Union{LinearAlgebra.QR, LinearAlgebra.QRCompactWY, LinearAlgebra.QRPivoted}
const AnyEigen = Union{LinearAlgebra.Eigen, LinearAlgebra.GeneralizedEigen}
const MOST_SQUARED = 2048 # the rows of a tall matrix for which a square factor is still formed

function write_value(value::Factorization, file::IO, path::String)
    usual, others... = Any[write_value(form, file, path) for form in forms(value)]
    made = merge(usual, message("forms" => Message[others...], "up_to" => arbitrary(value)))
    if value isa Union{AnyQR, LinearAlgebra.LQ}
        made["note"] = "keeps Q as reflectors, so its time leaves out forming Q, which " *
            "NumPy's qr includes. For equal work, return Matrix(F.Q), or use mode='r' in Python."
    end
    return made
end

function write_value(value::AbstractQ, file::IO, path::String)
    made = write_value(Matrix(value), file, path)
    may_square(value) && (made["forms"] = Message[write_value(square(value), file, path)])
    return made
end

arbitrary(::Factorization) = String[]
arbitrary(::Union{LinearAlgebra.SVD, AnyQR, LinearAlgebra.LQ}) = ["sign"]
arbitrary(::AnyEigen) = ["order", "sign"]
arbitrary(::LinearAlgebra.Schur) = ["schur"]

may_square(matrix) = size(matrix, 1) <= MOST_SQUARED
square(Q::AbstractQ) = Q * Matrix{eltype(Q)}(LinearAlgebra.I, size(Q))

"The ways to give its factors, with NumPy's first."
function forms(F::Factorization)
    applicable(iterate, F) && return Any[Tuple(each_item(F))]
    names = fieldnames(typeof(F))
    return Any[NamedTuple{names}(map(name -> getfield(F, name), names))]
end

forms(F::LinearAlgebra.SVD) = Any[(F.U, F.S, F.Vt), (F.U, F.S, F.V)]
forms(F::LinearAlgebra.Cholesky) = Any[F.L, F.U, (F.L, F.U)]
forms(F::LinearAlgebra.CholeskyPivoted) = Any[(F.L, F.U, F.p)]
forms(F::LinearAlgebra.Schur) = Any[(F.T, F.Z), (F.T, F.Z, F.values)]
forms(F::LinearAlgebra.GeneralizedSchur) = Any[(F.S, F.T, F.Q, F.Z), Tuple(each_item(F))]
forms(F::LinearAlgebra.LQ) = Any[(F.L, Matrix(F.Q)[axes(F.L, 2), :])]

function forms(F::LinearAlgebra.Hessenberg)
    Q = square(F.Q)
    return Any[F.H, (F.H, Q), (Q, F.H)]
end

function forms(F::LinearAlgebra.BunchKaufman)
    triangle = F.uplo == 'U' ? F.U : F.L
    return Any[(triangle[invperm(F.p), :], F.D, F.p .- 1), (F.D, triangle, F.p)]
end

function forms(F::AnyQR)
    R, rows = F.R, size(F, 1)
    pivots = F isa LinearAlgebra.QRPivoted ? (F.p .- 1,) : ()
    made = Any[(Matrix(F.Q), R, pivots...), isempty(pivots) ? R : (R, pivots...)]
    if size(R, 1) < rows && may_square(F)
        padded = vcat(R, zeros(eltype(R), rows - size(R, 1), size(R, 2)))
        push!(made, (square(F.Q), padded, pivots...))
    end
    return made
end

function forms(F::LinearAlgebra.LU)
    L, U, back = F.L, F.U, invperm(F.p)
    made = Any[(back .- 1, L, U), (L[back, :], U), (L, U, F.p), (L, U, F.p .- 1)]
    F.factors isa Matrix && push!(made, (F.factors, F.ipiv .- 1))
    if may_square(F) || size(F, 1) <= size(F, 2)
        pushfirst!(made, (permutedims(F.P), L, U))
    end
    return made
end
