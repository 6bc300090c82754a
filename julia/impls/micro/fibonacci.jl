plain(n) = n < 2 ? n : plain(n - 1) + plain(n - 2)

# Anything faster would make fewer calls.
const tuned = plain
