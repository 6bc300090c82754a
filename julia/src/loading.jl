# Finds the user's functions, and says where in their code something went wrong.

"A package or device that the variant declares is not here, so it is skipped."
struct Unavailable <: Exception
    message::String
end

"A mistake whose message already says where it is."
struct UsageError <: Exception
    message::String
end

const LOADED = Dict{String, Module}()

function require(packages)
    missing_names = String[name for name in packages if !is_installed(name)]
    isempty(missing_names) && return nothing
    throw(Unavailable("needs $(join(missing_names, " "))"))
end

function is_installed(name::AbstractString)
    id = Base.identify_package(String(name))
    return id !== nothing && Base.locate_package(id) !== nothing
end

function load_code(request::Message)::Module
    haskey(request, "module") && return dynamic(load_package, request["module"])::Module
    file = request["file"]::String
    if haskey(request, "precompile_in") && !haskey(LOADED, file)
        dynamic(load_precompiled, file, request["precompile_in"])
    end
    if !haskey(LOADED, file)
        name = Symbol("Variant", length(LOADED) + 1)
        home = Core.eval(Main, Expr(:module, true, name, Expr(:block)))::Module
        Base.include(home, file)
        LOADED[file] = home
    end
    return LOADED[file]
end

"Load the file as a package of its own, so that its macros are expanded once and not in each worker."
function load_precompiled(file::String, folder::String)
    name = "XBenchVariant" * string(hash(file); base = 16)
    package = joinpath(mkpath(joinpath(folder, name, "src")), name * ".jl")
    if !isfile(package)
        write("$package.$(getpid())", "module $name\ninclude($(repr(file)))\nend\n")
        mv("$package.$(getpid())", package; force = true)
    end
    folder in LOAD_PATH || push!(LOAD_PATH, folder)
    try
        LOADED[file] = Base.require(Main, Symbol(name))
    catch
        # The plain include that follows either works, or fails at the user's own line.
    end
    return nothing
end

function load_package(name::String)
    package, inner... = Symbol.(split(name, '.'))
    return foldl(latest_global, inner; init = Base.require(Main, package))
end

latest_global(home::Module, name::Symbol) = Base.invokelatest(getglobal, home, name)

function find_function(home::Module, name::String)
    place = something(findfirst(==(home), LOADED), string(home))
    found = home
    for part in split(name, '.')
        if !(found isa Module && isdefined(found, Symbol(part)))
            known = join(first(own_functions(home), 10), ", ")
            throw(UsageError("$place has no function '$name'. It has: $known."))
        end
        found = getglobal(found, Symbol(part))
    end
    return found
end

function own_functions(home::Module)
    is_own(name) = Base.isidentifier(name) && !(name in (:eval, :include))
    is_function(name) = isdefined(home, name) && getglobal(home, name) isa Function
    return filter(name -> is_own(name) && is_function(name), names(home; all = true))
end

function location(@nospecialize(f))
    candidates = methods(f)
    isempty(candidates) && return string(f)
    return "$(first(candidates).file):$(first(candidates).line)"
end

is_users(file::String) = any(loaded -> startswith(file, dirname(loaded)), keys(LOADED))

"One line: the error, and the last place in the user's own files that led to it."
function explain(@nospecialize(error), trace)
    error isa Union{Unavailable, UsageError} && return error.message
    place = ""
    while error isa LoadError
        place, error = "$(error.file):$(error.line)", error.error
    end
    lines = split(
        sprint(showerror, error; context = :limit => true),
        '\n';
        keepempty = false,
    )
    if error isa Meta.ParseError && length(lines) > 2
        place = chopprefix(lines[2], "# Error @ ")
        return "$place: ParseError: $(strip(last(split(lines[end], "── "))))"
    end
    for frame in stacktrace(trace)
        file = string(frame.file)
        if is_users(file) && !startswith(file, joinpath(@__DIR__, ""))
            place = "$file:$(frame.line)"
            break
        end
    end
    text = first(isempty(lines) ? string(typeof(error)) : lines[1], 1000)
    if occursin("not found in current path", text)
        text *= " Add it to a project, and pass that with --julia-project."
    end
    return isempty(place) ? text : "$place: $text"
end
