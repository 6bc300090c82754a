# The GPU form: the device sorts every row, then one thread pools each.

using KernelAbstractions: @index, @kernel, get_backend

include("pooling.jl")

@kernel function pool_rows!(y, dx, means, stops, x, order, strength, incoming)
    row = @index(Global)
    @views @inbounds begin
        # sortperm with `dims` gives indices into the whole matrix.
        taken, row_means, row_stops = order[row, :], means[row, :], stops[row, :]
        for i in eachindex(taken)
            y[row, i] = x[taken[i]]
        end
        blocks = pool!(row_means, row_stops, y[row, :], strength)
        write_result!(y[row, :], row_means, row_stops, blocks, strength)
        isnothing(dx) || write_gradient!(dx, incoming[row, :], taken, row_stops, blocks)
    end
end

function launch(dx, x, strength, incoming)
    y, means, stops = similar(x), similar(x, Float64), similar(x, Int)
    order = sortperm(x; dims = 2)
    kernel! = pool_rows!(get_backend(x))
    kernel!(y, dx, means, stops, x, order, strength, incoming; ndrange = size(x, 1))
    return y, dx
end

forward(x, strength) = first(launch(nothing, x, strength, nothing))
gradient(x, strength, incoming) = launch(similar(x), x, strength, incoming)

plain_sort(x, rest...) = sort(x; dims = 2)
