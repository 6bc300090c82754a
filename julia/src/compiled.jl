# Hands compiled code on from a variant's first process to its later ones, as a package.
#
# The first process writes a recipe: the code, and the signatures that were compiled for it. A later
# one makes a package of that recipe, named by its content, which Julia compiles once and keeps.

# A package takes seconds to build, so quick compiles earn one only by coming back.
const WORTH_KEEPING_NS = 1_000_000_000
const WORTH_KEEPING_AGAIN_NS = 200_000_000
const REFUSED_FOR_S = 3600 # the cause may pass, as a full disk does
const HOME = "__home__"    # stands for the code's own module in a signature
const WORKER = "__xbench__"

"What this process has compiled for one file, text or package."
Base.@kwdef mutable struct Compiled
    spent_ns::Int = 0
    calls::Vector{String} = String[] # the signatures that were timed
    signatures::Vector{String} = String[]
end

const COMPILED = Dict{String, Compiled}()   # by `code_name`
const FROM_PACKAGE = Dict{String, Module}() # the same
const FIRST_SEEN_HERE = Set{String}()
const TRACE_READ = Ref(0)
const BUILDING_NS = Ref(0)

digest(parts::Vector{String}) = string(hash(join(parts, '\0')); base = 16)

code_name(code::Message) = digest(
    String[get(code, key, "")::String for key in ("file", "module", "source")]
)

compiled_for(code::Message) = get!(Compiled, COMPILED, code_name(code))

function recipe_file(code::Message)
    folder = get(ENV, "XBENCH_COMPILE_CACHE", "")
    return isempty(folder) ? "" : joinpath(folder, code_name(code) * ".toml")
end

"The signatures that Julia has compiled since this was last called."
function newly_traced()
    name = Base.JLOptions().trace_compile
    name != C_NULL && isfile(c_text(name)) || return String[]
    trace = read(c_text(name))
    text = String(trace[(TRACE_READ[] + 1):end])
    TRACE_READ[] = length(trace)
    return String[
        String(found[1])
        for found in eachmatch(r"precompile\((Tuple\{.*\})\)", text)
    ]
end

"What an expression's function calls. That function itself is made anew in each process."
function callees(@nospecialize(signature))
    found = String[]
    for (code, _) in Base.code_typed_by_type(signature)
        for statement in (code isa Core.CodeInfo ? code.code : Any[])
            target = Meta.isexpr(statement, :invoke) ?
                instance_of(statement.args[1]) :
                nothing
            target === nothing || push!(found, type_text(target.specTypes))
        end
    end
    return found
end

type_text(@nospecialize(type)) = sprint(show, type; context = :module => nothing)

"Add the last case to the recipe, and write that once it is worth a package."
function keep_compiled(code::Message, home::Module, job::Job, expression::String)
    file, compiled = recipe_file(code), compiled_for(code)
    (isempty(file) || haskey(FROM_PACKAGE, code_name(code))) && return nothing
    own = Regex("(Main\\.)?\\b$(nameof(home))\\.")
    portable(text::String) = is_installed_module(home) ?
        text :
        replace(text, own => "$HOME.")
    signature = Tuple{Core.Typeof(job.f), map(Core.Typeof, job.arguments)...}
    push!(compiled.calls, expression * portable(type_text(typeof(job.arguments))))
    append!(compiled.signatures, map(portable, newly_traced()))
    compiled.spent_ns < WORTH_KEEPING_AGAIN_NS && return nothing
    is_expression(expression) &&
        append!(compiled.signatures, map(portable, callees(signature)))
    texts = String[]
    body = package_body(code, texts)
    isempty(body) && return nothing
    settings = String[string(VERSION), string(Base.julia_cmd()), ENV["JULIA_LOAD_PATH"]]
    name = "XBenchCompiled" * digest([body; texts; sort(unique(compiled.calls)); settings])
    folder = joinpath(code["packages_in"]::String, name)
    isdir(folder) || push!(FIRST_SEEN_HERE, name)
    came_back = !(name in FIRST_SEEN_HERE)
    mark_used(folder)
    came_back || compiled.spent_ns >= WORTH_KEEPING_NS || return rm(file; force = true)
    recipe = message(
        "name" => name,
        "body" => body,
        "signatures" => unique(compiled.signatures),
    )
    write_whole(file, sprint(TOML.print, recipe))
    return nothing
end

"The line that puts the code into a package, or nothing where that could change the code."
function package_body(code::Message, texts::Vector{String})
    if haskey(code, "module")
        root = first(split(code["module"]::String, '.'))
        return root in ("Base", "Core") ? "nothing" : "import $root"
    end
    file = code["file"]::String
    if haskey(code, "source")
        source = code["source"]::String
        only_declares(source, dirname(file), texts) || return ""
        return "$WORKER.include_text(@__MODULE__, $(repr(source)), $(repr(file)))"
    end
    declares = only_declares(file, texts)
    return declares || get(code, "precompile", false)::Bool ? "include($(repr(file)))" : ""
end

"The code's module from the package of its recipe, if it has one that works."
function load_compiled(code::Message)
    haskey(FROM_PACKAGE, code_name(code)) && return FROM_PACKAGE[code_name(code)]
    file = recipe_file(code)
    isfile(file) && !haskey(COMPILED, code_name(code)) || return nothing
    recipe = TOML.parsefile(file)
    timer = is_loaded("BenchmarkTools") ? "import BenchmarkTools as __timer__" : ""
    signatures = repr(join(recipe["signatures"], '\n'))
    body = """
        import XBench as $WORKER
        $timer
        $(recipe["body"])
        $WORKER.compile_all(@__MODULE__, $signatures)"""
    home = load_as_package(recipe["name"]::String, body, code)
    home === nothing || (FROM_PACKAGE[code_name(code)] = home)
    return home
end

is_loaded(name::String) = any(id -> id.name == name, keys(Base.pkgorigins))

"Each package has a folder to itself, compiled code included, so that the parent can remove it."
function load_as_package(name::String, body::String, code::Message)
    folder = joinpath(code["packages_in"]::String, name)
    source, refused = joinpath(folder, name * ".jl"), joinpath(folder, "refused")
    depot = joinpath(
        folder,
        "depot",
    ) # Julia never reuses code whose files lie in two depots
    try
        mark_used(folder)
        time() - mtime(refused) < REFUSED_FOR_S && return nothing
        isfile(source) || write_whole(source, "module $name\n$body\nend\n")
        # First, so that these are compiled into the usual depot.
        for package in get(code, "requires", String[])
            Base.require(Main, Symbol(package))
        end
        push!(LOAD_PATH, folder)
        pushfirst!(DEPOT_PATH, depot)
        start = time_ns()
        # That variable would give the package other instructions than fresh code gets.
        home = withenv(
            () -> Base.require(Main, Symbol(name)),
            "JULIA_CPU_TARGET" => nothing,
        )
        BUILDING_NS[] += time_ns() - start
        return home
    catch
        # The plain include that follows either works, or fails at the user's own line.
        startswith(name, "XBenchCompiled") && isdir(folder) && touch(refused)
        return nothing
    finally
        filter!(!=(depot), DEPOT_PATH)
    end
end

mark_used(folder::String) = touch(joinpath(mkpath(folder), "used"))

function write_whole(file::String, text::String)
    write("$file.$(getpid())", text)
    Base.Filesystem.rename("$file.$(getpid())", file)
    return nothing
end

"Runs as a package is built. A signature that names what is not there is passed over."
function compile_all(home::Module, signatures::String)
    roots = Dict{Symbol, Module}(
        nameof(root) => root
        for root in Base.loaded_modules_array()
    )
    roots[Symbol(HOME)] = home
    function resolved(@nospecialize(code))
        code isa Symbol && return get(roots, code, code)
        code isa Expr || return code
        return Expr(code.head, map(resolved, code.args)...)
    end
    remembering() do
        for text in split(signatures, '\n')
            try
                precompile(Core.eval(home, resolved(Meta.parse(text))))
            catch
                # It is compiled when it is first called, as it would be without the package.
            end
        end
    end
    return nothing
end
