# Runs a file with its harness disarmed: for its functions, or as `julia FILE` would, for its sites.

"The file called `exit`."
struct Exited <: Exception
    code::Int
end

"The file read a line from the terminal."
struct Prompted <: Exception end

exit_script(code = 0) = RECORDER[] === nothing ? exit(code) : throw(Exited(code))
refuse_prompt() = RECORDER[] === nothing || throw(Prompted())

"Hands `include` each statement as it was rewritten, since a site may span several."
struct Rewritten <: Function
    statements::Vector{Any}
    top::TopLevel
end

function (file::Rewritten)(statement)
    recorder = RECORDER[]
    recorder !== nothing && recorder.cut !== nothing && throw(Reached())
    file.top(statement)
    return popfirst!(file.statements)
end

function include_script(home::Module, path, top::TopLevel = TopLevel())
    recorder, from = RECORDER[], Base.source_path(nothing)
    file = abspath(from === nothing ? "" : dirname(from), String(path))
    recorder !== nothing && isfile(file) || return Base.include(home, path)
    tree = rewritten(
        read_script!(recorder.written, file),
        Place(; recorder.written, file),
    )::Expr
    return Base.include(
        Rewritten(filter(each -> !(each isa LineNumberNode), tree.args), top),
        home,
        file,
    )
end

"Gives nothing if the file ran to its end, or to the site that is wanted; else why it stopped."
function run_file(
    recorder::Recorder,
    home::Module,
    request::Message,
    top::TopLevel = TopLevel(),
)
    file = request["file"]::String
    note_file(file) # it is the user's own, wherever it lies
    copy!(ARGS, String[word for word in get(request, "arguments", ())])
    recorder.written.with_clocks && Core.eval(Base, :(PROGRAM_FILE = $file))
    RECORDER[] = recorder
    try
        include_script(home, file, top)
        has_main = global_value(home, Symbol("#__main_is_entrypoint__#")) ===
            true # as `@main` marks it
        recorder.written.with_clocks && has_main && dynamic(global_value(home, :main), ARGS)
        while recorder.written.with_clocks && !isempty(recorder.waiting)
            dynamic(run, recorder.waiting[1])
        end
        return nothing
    catch error
        recorder.cut === nothing || return nothing
        return dynamic(why_stopped, recorder, error, catch_backtrace(), file)
    finally
        RECORDER[] = nothing
    end
end

function why_stopped(recorder::Recorder, error, trace, file::String)
    cause = error
    while cause isa LoadError
        cause = cause.error
    end
    cause isa Unavailable && throw(cause)
    cause isa Exited && cause.code == 0 && !isempty(recorder.uses) && return nothing
    text = printable(explain(error, trace))
    cause isa Prompted &&
        return "$text. Set that value in the file, or read it from ARGS and give it with --jl-args."
    reads = any(
        tree -> !isdisjoint((:ARGS, :ArgParse), symbols!(Symbol[], tree)),
        values(recorder.written.trees),
    )
    reads &&
        cause isa
            Union{Exited, BoundsError, ArgumentError, ErrorException, AssertionError} ||
        return text
    given = isempty(ARGS) ? "is empty" : "was `$(join(ARGS, ' '))`"
    return "$(rstrip(text, '.')). Its command line $given: give one with --jl-args."
end

Base.showerror(io::IO, ::Exited) = print(io, "it exits before its end")
Base.showerror(io::IO, ::Prompted) = print(
    io,
    "it asks for input, and nobody is there to answer",
)

function find_sites(request::Message)
    file, written = request["file"]::String, Written(; with_clocks = true)
    ending = last(Any[nothing; read_script!(written, file).args])
    ending isa Expr &&
        ending.head in (:error, :incomplete) &&
        Core.eval(Main, ending) # throws its syntax error
    for name in sort!(collect(keys(written.trees)); by = !=(file))
        rewritten(written.trees[name], Place(; written, file = name))
    end
    places = Message[
        message(
            "file" => each.file,
            "line" => each.line,
            "timer" => each.timer,
            "is_harness" => each.is_harness,
        )
        for each in [written.blocks; written.harnesses]
    ]
    haskey(request, "save") || return message("written" => places)
    recorder = Recorder(; written = Written(; with_clocks = true), save = request["save"])
    home = LOADED[file] = new_home()
    # The full collection that the worker's start has made due must miss the script's clock.
    foreach(collect_garbage, (true, false))
    ending = something(run_file(recorder, home, request), "")
    return message(
        "written" => places,
        "reached" => Message[report(use) for use in recorder.uses],
        "ending" => ending,
    )
end

"Gives each variable its input, in the script's own form, or a copy of the script's value."
struct SiteArguments <: Function
    cut::Cut
    f::Any
    site::Message
end

function (prepare::SiteArguments)(inputs...)
    cut, site = prepare.cut, prepare.site
    places = Any[findfirst(==(String(name)), site["variables"]) for name in cut.names]
    made = deepcopy(
        Any[at === nothing ? value : nothing for (at, value) in zip(places, cut.values)]
    )
    for (index, at) in enumerate(places)
        name = String(cut.names[index])
        at === nothing ||
            (
                made[index] = dynamic(
                    like,
                    cut.values[index],
                    getfield(inputs, at::Int),
                    name in site["transposed"],
                    name in site["shifted"],
                )
            )
    end
    applicable(prepare.f, made...) && return Tuple(made)
    # A method that demands its own element type gets the shared values in that type.
    return Tuple(
        Any[
            own isa Array ? convert(typeof(own), each) : each
            for (own, each) in zip(cut.values, made)
        ]
    )
end

function prepare_bytes(prepare::SiteArguments)
    own = Any[
        value
        for (name, value) in zip(prepare.cut.names, prepare.cut.values)
        if !(String(name) in prepare.site["variables"])
    ]
    return sum(
        value -> value isa Number ?
            8 :
            value isa Array{<:Number} ? sizeof(value) : POOL_BYTES,
        own;
        init = 0,
    )
end

"A module with the site's function, and the step that makes its arguments of the inputs."
function load_site(request::Message)
    file, site = request["file"]::String, request["site"]::Message
    key = string(file, '\0', site["called"], site["number"])
    haskey(LOADED, key) && return LOADED[key]
    recorder = Recorder(; written = Written(; with_clocks = true), wanted = site)
    script = LOADED["$key as it runs"] = new_home()
    ending = run_file(recorder, script, request)
    name, cut = isempty(site["called"]) ? "block" : site["called"]::String, recorder.cut
    cut === nothing &&
        throw(UsageError(something(ending, "$file has no function '$name' that it times.")))
    lost = setdiff(site["variables"], String.(cut.names))
    isempty(lost) ||
        throw(UsageError("$file: the timed code no longer uses $(join(lost, ", "))."))
    f = dynamic(cut.function_of, Symbol[Symbol(each::String) for each in site["results"]])
    home = LOADED[key] = Core.eval(
        Main,
        Expr(:module, false, gensym(:Site), Expr(:block)),
    )::Module
    for (each, value) in (
            Symbol(name) => f,
            :xbench_arguments => SiteArguments(cut, f, site),
        )
        Core.eval(home, Expr(:const, Expr(:(=), each, QuoteNode(value))))
    end
    return home
end
