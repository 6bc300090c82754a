# A rehearsal while the package precompiles, so that a fresh worker compiles only the user's code.

rehearsed(x) = x
rehearsed(x, k) = (sum(x), x .+ k)

function rehearse(folder::String)
    file = open(joinpath(folder, "frames"), "w+")
    server = Server(Pipes(file, file), "plain")
    server.settings = Message("gc" => "on")
    function ask(request::Message)
        send(Pipes(file, seekstart(file)), request)
        seekstart(file)
        return send(server.pipes, answer(server, receive(server.pipes)))
    end
    for T in (Float64, Float32, Int), shape in ((2,), (2, 2), (2, 2, 2))
        array = merge(
            write_value(ones(T, shape), joinpath(folder, "x")),
            Message("order" => "C"),
        )
        scalar = write_value(one(T), joinpath(folder, "k"))
        for inputs in ([array], [scalar], [array, scalar])
            names = ["x", "k"][eachindex(inputs)]
            bound = Message("function" => "rehearsed", "names" => names, "inputs" => inputs)
            ask(merge(bound, Message("op" => "bind")))
            ask(Message(
                "op" => "call",
                "inputs" => inputs,
                "save" => joinpath(folder, "result"),
            ))
            ask(Message("op" => "slice", "calls" => 2, "refill" => true))
            ask(Message("op" => "inspect"))
        end
    end
    foreach(op -> ask(Message("op" => op)), ("dispatch", "describe", "release"))
    ask(Message("op" => "flush_subnormals", "on" => false))
    return close(file)
end

if ccall(:jl_generating_output, Cint, ()) == 1
    mktempdir(rehearse)
    foreach(operation -> precompile(operation, (Server, Message)), values(OPERATIONS))
    precompile(serve, (String,))
    precompile(apply, (Message,))
    precompile(adopt_synchronize, (Server,))
    precompile(open_device, (String, Bool))
    precompile(require, (Vector{String},))
    precompile(require, (Vector{Any},))
    precompile(require, (Vector{Union{}},))
end
