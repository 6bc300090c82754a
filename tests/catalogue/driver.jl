# Evaluates one expression a line for calls.py, and answers each with one line.

import SparseArrays

const MODULES = Dict{String, Module}()

function load(file)
    return get!(MODULES, file) do
        home = Core.eval(Main, :(module $(gensym()) end))
        Base.include(home, file)
        return home
    end
end

lookup(file, name) = Base.invokelatest(getglobal, load(file), Symbol(name))

function array(path, T, shape...)
    return read!(path, Array{T}(undef, shape))
end

"A Python expression for the value. Arrays go through files."
describe(value::Tuple, folder) = "(" *
    join(describe(item, folder) * "," for item in value) *
    ")"
describe(value::Vector{<:Array}, folder) = describe(stack(value; dims = 1), folder)
describe(value::Number, folder) = describe(fill(value), folder)
describe(value::AbstractArray, folder) = describe(Array(value), folder)
function describe(value::Array{<:Number}, folder)
    path = tempname(folder; cleanup = false)
    write(path, value)
    return "($(repr(path)), '$(lowercase(string(eltype(value))))', [$(join(size(value), ','))])"
end

place(move, value) = value
place(move, value::Array) = move(value)
place(move, value::Dict) = Dict(name => move(item) for (name, item) in value)

function call(
    @nospecialize(f),
    @nospecialize(prepare),
    @nospecialize(move),
    inputs::Vector{Any},
)
    placed = Any[place(move, deepcopy(input)) for input in inputs]
    arguments = isnothing(prepare) ? placed : prepare(placed...)
    # Where there are kept buffers, a second call must not see anything left by the first.
    isnothing(prepare) || f(arguments...)
    result = f(arguments...)
    for (before, after) in zip(inputs, placed)
        before isa Array && before != Array(after) && error("it changed an input")
    end
    return result
end

for line in eachline(stdin)
    try
        println(
            "ok ",
            Base.invokelatest(describe, Core.eval(Main, Meta.parse(line)), ARGS[1]),
        )
    catch problem
        println("error ", repr(first(sprint(showerror, problem, catch_backtrace()), 3000)))
    end
    flush(stdout)
end
