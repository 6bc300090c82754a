# Defines NAME_forward and NAME_gradient for each formula, over the including file's `elementwise`.

include("formulas.jl")

for name in Formulas.NAMES
    f, slope = getfield(Formulas, name), getfield(Formulas, Symbol(name, :_slope))
    @eval $(Symbol(name, :_forward))(x) = elementwise($f, x)
    @eval function $(Symbol(name, :_gradient))(x, incoming)
        y = elementwise($f, x)
        return y, elementwise(@inline((x, y, g) -> g * $slope(x, y)), x, y, incoming)
    end
end
