total(x, rest...) = sum(x)
