# Whether code can be loaded from a compiled package and still be the same code. A package's top
# level runs once, in another process, so it may hold only what comes out alike anywhere.

const DECLARING = (:using, :import, :export, :public, :struct, :abstract, :primitive)
const ANNOTATIONS = split(
    """
    @doc @inline @noinline @kwdef @propagate_inbounds @inbounds @fastmath @views @eval @generated
    @assume_effects @constprop
    """,
)
const PURE_CALLEES = split(
    """
    Float16 Float32 Float64 Int Int32 Int64 UInt8 UInt32 UInt64 Val Vector Symbol string
    sqrt cbrt log log2 log10 exp exp2 inv eps float factorial getfield getproperty
    """,
)
const OF_THE_PROCESS = (:ENV, :ARGS, :Sys, :Threads, :Main, :Base, :undef)
const RUNS_AS_COMPILED = r"@static|@generated|@eval|\bmacro\b"
const LOOKS_AROUND = r"\b(ENV|ARGS|Main|nthreads|getpid|rand\w*|read\w*)\b"
const GROUPING = (:tuple, :vect, :vcat, :hcat, :row, :curly, :(=), :., :->, :block)

"Adds the text of `file`, and of those that it includes, to `texts`."
function only_declares(file::String, texts::Vector{String})
    isfile(file) && length(texts) < 200 || return false
    return only_declares(read(file, String), dirname(file), texts)
end

function only_declares(text::String, folder::String, texts::Vector{String})
    push!(texts, text)
    occursin(r"__init__|__precompile__", text) && return false
    occursin(RUNS_AS_COMPILED, text) && occursin(LOOKS_AROUND, text) && return false
    return is_declaration(Meta.parseall(text), folder, texts)
end

function is_declaration(@nospecialize(code), folder::String, texts::Vector{String})
    code isa Expr || return true
    head, parts = code.head, code.args
    (head in DECLARING || is_definition(code)) && return true
    head === :(=) && return is_plain_value(parts[2])
    head === :if &&
        return :PROGRAM_FILE in symbols!(Symbol[], parts[1]) && length(parts) == 2
    if head === :call
        parts[1] === :include && length(parts) == 2 && parts[2] isa String || return false
        return only_declares(joinpath(folder, parts[2]::String), texts)
    end
    if head === :macrocall
        name = macro_name(parts[1])
        name == "@enum" && return true
        return name in ANNOTATIONS && is_declaration(parts[end], folder, texts)
    end
    head in (:toplevel, :block, :module, :const, :global, :for) || return false
    for part in parts
        is_declaration(part, folder, texts) || return false
    end
    return true
end

"Without its module."
function macro_name(@nospecialize(code))
    code isa GlobalRef && return String(code.name)
    code isa QuoteNode && return macro_name(code.value)
    return code isa Expr ? macro_name(code.args[end]) : string(code)
end

"Literals, other globals, and arithmetic on them."
function is_plain_value(@nospecialize(code))
    code isa Expr || return !(code isa Symbol && code in OF_THE_PROCESS)
    if code.head === :call
        callee = code.args[1]
        Meta.isexpr(callee, :curly) && (callee = (callee::Expr).args[1])
        callee isa Symbol && !(callee in (:|>, :.|>)) || return false
        written_out = callee === :ntuple && Meta.isexpr(code.args[2], :->)
        Base.isoperator(callee) ||
            String(callee) in PURE_CALLEES ||
            written_out ||
            return false
    elseif code.head === :. && !(code.args[end] isa QuoteNode)
        return false # a broadcast call
    elseif !(code.head in GROUPING)
        return false
    end
    for part in code.args
        is_plain_value(part) || return false
    end
    return true
end
