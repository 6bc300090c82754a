"Sets. As a result, one is evaluated to a sorted vector."
struct SetKind <: Kind end
KINDS["set"] = SetKind()

function read_value(::SetKind, description::Message, @nospecialize(upload))
    return dynamic(Set, read_column(description["column"]::Message, identity))
end

restore(live, pristine::Set) = copy(pristine)

# A hash table is mostly empty.
size_bytes(::SetKind, description::Message) = 3 *
    column_bytes(description["column"]::Message)
