"Dates and instants, alone or in an array: days, microseconds or nanoseconds since 1970 in UTC."
struct DatesKind <: Kind end
KINDS["dates"] = DatesKind()

const DATES = Base.PkgId(Base.UUID("ade2ca70-3891-5945-98fb-dc099432e06a"), "Dates")

function is_date(@nospecialize(T::Type))
    library = loaded_package(DATES)
    return library !== nothing &&
        (T === latest_global(library, :Date) || T === latest_global(library, :DateTime))
end

function write_dates(dates::Array{T}, file::IO, path::String) where {T}
    unit, scale = nameof(T) == :Date ? ("D", 1) : ("us", 1000)
    ticks = map(date -> (date - T(1970)).value * scale, dates)
    return message(
        "kind" => "dates",
        "unit" => unit,
        "ticks" => write_array(ticks, file, path),
    )
end

function read_value(::DatesKind, description::Message, @nospecialize(upload))
    library, unit = Base.require(DATES), description["unit"]::String
    names = unit == "D" ? (:Date, :Day) : (:DateTime, :Millisecond)
    T, Step = latest_global(library, names[1]), latest_global(library, names[2])
    scale = unit == "D" ? 1 : unit == "us" ? 1000 : 1_000_000
    return dynamic(as_dates, T, Step, read_array(description["ticks"]::Message), scale)
end

function as_dates(::Type{T}, ::Type{Step}, ticks::Array{Int64}, scale::Int) where {T, Step}
    absent = typemin(Int64) # NumPy's NaT
    all(tick -> tick == absent || tick % scale == 0, ticks) ||
        throw(UsageError(
            "an input has times finer than a millisecond, which Julia's DateTime cannot hold. " *
                "Round them, or pass whole numbers.",
        ))
    date(tick) = tick == absent ? missing : T(1970) + Step(tick ÷ scale)
    return ndims(ticks) == 0 ? date(ticks[]) : map(date, ticks)
end

size_bytes(::DatesKind, description::Message) = size_bytes(description["ticks"]::Message)
