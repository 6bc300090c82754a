# Defines NAME_forward and NAME_gradient for each formula, over the including file's `elementwise!`.

include("formulas.jl")

# The tuned variants keep their outputs between calls, which spares the collector.
with_outputs(x) = x, similar(x)
with_outputs(x, incoming) = x, incoming, similar(x), similar(x)

function with_slopes!(f::F, slope::S, y, dx, x, incoming) where {F, S}
    elementwise!(f, y, x)
    return y, elementwise!(@inline((x, y, g) -> g * slope(x, y)), dx, x, y, incoming)
end

for name in Formulas.NAMES
    f, slope = getfield(Formulas, name), getfield(Formulas, Symbol(name, :_slope))
    @eval $(Symbol(name, :_forward))(x, y = similar(x)) = elementwise!($f, y, x)
    @eval function $(Symbol(name, :_gradient))(x, incoming, y = similar(x), dx = similar(x))
        return with_slopes!($f, $slope, y, dx, x, incoming)
    end
end
