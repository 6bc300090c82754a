function average!(to, from)
    fifth = eltype(from)(0.2)
    for j in 2:(size(from, 2) - 1), i in 2:(size(from, 1) - 1)
        to[i, j] = fifth *
            (from[i, j] + from[i - 1, j] + from[i + 1, j] + from[i, j - 1] + from[i, j + 1])
    end
end

function average_simd!(to, from)
    fifth = eltype(from)(0.2)
    for j in 2:(size(from, 2) - 1)
        @inbounds @simd ivdep for i in 2:(size(from, 1) - 1)
            to[i, j] = fifth *
                (
                    from[i, j] +
                        from[i - 1, j] +
                        from[i + 1, j] +
                        from[i, j - 1] +
                        from[i, j + 1]
                )
        end
    end
end

function relax!(sweep!, a, b, steps)
    size(a) == size(b) || throw(DimensionMismatch("the two grids differ in size"))
    for _ in 1:steps
        sweep!(b, a)
        sweep!(a, b)
    end
end

plain(a, b, steps) = relax!(average!, a, b, steps)
tuned(a, b, steps) = relax!(average_simd!, a, b, steps)
