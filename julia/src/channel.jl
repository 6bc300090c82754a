# The protocol's own pair of pipes, which leaves the standard streams to the user's code.
# A frame is its length in bytes on one line, then that much TOML: Julia has no JSON built in.

const Message = Dict{String, Any}

function message(@nospecialize(fields::Pair{String}...))
    made = Message()
    for field in fields
        made[field.first::String] = field.second
    end
    return made
end

"Call `f` for the arguments' types at run time; see `@max_methods` in XBench.jl for why."
const dynamic = Base.invokelatest

struct Pipes
    incoming::IO
    outgoing::IO
end

function Pipes()
    incoming, outgoing = parse.(Int, split(pop!(ENV, "XBENCH_CHANNEL"), ','))
    return Pipes(fdio(incoming), fdio(outgoing))
end

function receive(pipes::Pipes)
    header = readline(pipes.incoming)
    isempty(header) && return nothing
    return TOML.parse(String(read(pipes.incoming, parse(Int, header))))
end

function send(pipes::Pipes, reply::Message)
    body = sprint(TOML.print, reply)
    write(pipes.outgoing, string(sizeof(body), '\n', body))
    flush(pipes.outgoing)
    return nothing
end

"`text` as the valid Unicode that TOML demands."
printable(text::AbstractString) = map(c -> isvalid(c) ? c : '\ufffd', String(text))
