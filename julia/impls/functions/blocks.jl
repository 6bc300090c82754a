"Runs of 1:n that are short enough to sum in Float32 without losing accuracy."
blocks(n) = Iterators.partition(1:n, 8192)
