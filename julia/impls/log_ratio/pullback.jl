# Differentiates the including file's `forward` with Tracker.

import Tracker

function gradient(A, B, C, incoming)
    tracked = map(Tracker.param, (A, B, C))
    s = forward(tracked...)
    # Unlike Tracker.forward's pullback, back! records nothing for a second derivative.
    Tracker.back!(s, incoming)
    return Tracker.data(s), map(Tracker.grad, tracked)...
end
