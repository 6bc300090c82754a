# What the two threaded forms have in common.

"Call `f` on a range of `1:count` for each thread. A thread keeps its side of the image, in its cache."
function in_shares(f::F, count) where {F}
    threads = Threads.nthreads()
    threads == 1 && return f(1:count)
    Threads.@threads :static for k in 1:threads
        f(((k - 1) * count ÷ threads + 1):(k * count ÷ threads))
    end
    return nothing
end

"Lay out each 3×3×3 window of the stem as the 27 channels of one pixel."
function patches!(patches, image)
    in_shares(size(patches, 3)) do columns
        rows = axes(patches, 2)
        @inbounds for j in columns, across in 0:2, c in 1:3, down in 0:2, i in rows
            at = CartesianIndex(2i + down - 2, 2j + across - 2, c)
            seen = checkbounds(Bool, image, at) ? image[at] : zero(eltype(image))
            patches[c + 3down + 9across, i, j] = seen
        end
    end
    return patches
end
