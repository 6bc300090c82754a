"Long vectors that are not plain arrays of numbers. They travel as a column."
struct ListKind <: Kind end
KINDS["list"] = ListKind()

function write_list(@nospecialize(items::Vector), file::IO, path::String)
    column = write_column(items, file, path)
    return message("kind" => "list", "column" => column, "tuple" => false)
end

function read_value(::ListKind, description::Message, @nospecialize(upload))
    items = read_column(description["column"]::Message, upload)
    return description["tuple"]::Bool ? tuple_if_short(items) : items
end

size_bytes(::ListKind, description::Message) = column_bytes(description["column"]::Message)
