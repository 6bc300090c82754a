"Arrays in main memory."
mutable struct Host <: Framework
    synchronize::Any
end

upload(::Host, array) = array
