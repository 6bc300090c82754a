include("matrix_test.jl")
include("tasks_libtask.jl")
