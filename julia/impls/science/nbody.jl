function plain(positions::Matrix{T}, masses, softening) where {T}
    accelerations = similar(positions)
    for i in eachindex(masses)
        ax = ay = az = zero(T)
        for j in eachindex(masses)
            i == j && continue
            dx = positions[j, 1] - positions[i, 1]
            dy = positions[j, 2] - positions[i, 2]
            dz = positions[j, 3] - positions[i, 3]
            squared = dx^2 + dy^2 + dz^2 + T(softening)^2
            pull = masses[j] / (squared * sqrt(squared))
            ax, ay, az = ax + pull * dx, ay + pull * dy, az + pull * dz
        end
        accelerations[i, :] .= (ax, ay, az)
    end
    return accelerations
end

function tuned(positions::Matrix{T}, masses, softening) where {T}
    accelerations, floor = similar(positions), T(softening)^2
    @inbounds for i in eachindex(masses)
        x, y, z = positions[i, 1], positions[i, 2], positions[i, 3]
        ax = ay = az = zero(T)
        @simd for j in eachindex(masses)
            dx, dy, dz = positions[j, 1] - x, positions[j, 2] - y, positions[j, 3] - z
            squared = muladd(dx, dx, muladd(dy, dy, muladd(dz, dz, floor)))
            # The usual root checks its argument's sign, and that branch rules out SIMD.
            pull = ifelse(i == j, zero(T), masses[j] / (squared * @fastmath sqrt(squared)))
            ax, ay, az = muladd(pull, dx, ax), muladd(pull, dy, ay), muladd(pull, dz, az)
        end
        accelerations[i, 1], accelerations[i, 2], accelerations[i, 3] = ax, ay, az
    end
    return accelerations
end
