include("pooling.jl")

function forward(x, strength)
    y, n = similar(x), size(x, 2)
    sorted, scratch = similar(x, n), similar(x, n)
    means, stops = Vector{Float64}(undef, n), Vector{Int}(undef, n)
    @views for row in axes(x, 1)
        sort!(copyto!(sorted, x[row, :]); scratch)
        blocks = pool!(means, stops, sorted, strength)
        write_result!(y[row, :], means, stops, blocks, strength)
    end
    return y
end

function gradient(x, strength, incoming)
    y, dx, n = similar(x), similar(x), size(x, 2)
    values, order, scratch = similar(x, n), Vector{Int}(undef, n), Vector{Int}(undef, n)
    means, stops = Vector{Float64}(undef, n), Vector{Int}(undef, n)
    @views for row in axes(x, 1)
        sortperm!(order, copyto!(values, x[row, :]); scratch)
        blocks = pool!(means, stops, values[order], strength)
        write_result!(y[row, :], means, stops, blocks, strength)
        write_gradient!(dx[row, :], incoming[row, :], order, stops, blocks)
    end
    return y, dx
end

plain_sort(x, rest...) = sort(x; dims = 2)
