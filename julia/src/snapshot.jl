# Tells whether a call changed an object of any type, without keeping a copy of it.

"Checksums of the arrays in an object, and one of everything else in it."
mutable struct Snapshot
    arrays::Vector{Any}
    array_sums::Vector{UInt32}
    rest::UInt
end

const HostArray = @static isdefined(Base, :Memory) ? Union{Array, Memory} : Array

function Snapshot(@nospecialize(value))
    made, waiting, seen = Snapshot([], [], 0), Any[value], IdDict{Any, Nothing}()
    while !isempty(waiting)
        item = pop!(waiting)
        if isbits(item) || item isa Union{String, Symbol}
            note!(made, objectid(item))
        elseif !(ismutable(item) && haskey(seen, item))
            ismutable(item) && (seen[item] = nothing)
            look_into!(made, item, waiting)
        end
    end
    return made
end

function same_as(one::Snapshot, other::Snapshot)
    return one.rest == other.rest && one.array_sums == other.array_sums
end

note!(made::Snapshot, fact::UInt) = made.rest = hash(fact, made.rest)

function look_into!(made::Snapshot, @nospecialize(item), waiting::Vector{Any})
    if item isa DenseArray
        dynamic(look_into_array!, made, item, waiting)
    elseif item isa Union{BigInt, BigFloat}
        note!(made, dynamic(hash, item)::UInt)
    elseif !(item isa Union{Module, Type, Task, Channel, Core.MethodInstance})
        for index in 1:nfields(item)
            isdefined(item, index) && push!(waiting, getfield(item, index))
        end
    end
    return nothing
end

function look_into_array!(made::Snapshot, array::DenseArray, waiting::Vector{Any})
    note!(made, hash(size(array)))
    if isbitstype(eltype(array))
        elements = array isa HostArray ? array : Array(array)
        checksum = GC.@preserve elements ccall(
            :jl_crc32c,
            UInt32,
            (UInt32, Ptr{Cvoid}, Csize_t),
            0,
            pointer(elements),
            sizeof(elements),
        )
        # A dictionary's own storage is no array of numbers to the user.
        if eltype(array) <: Number && (array isa Array || !(array isa HostArray))
            push!(made.arrays, array)
            push!(made.array_sums, checksum)
        else
            note!(made, UInt(checksum))
        end
    else
        for index in eachindex(array)
            isassigned(array, index) && push!(waiting, array[index])
        end
    end
    return nothing
end
