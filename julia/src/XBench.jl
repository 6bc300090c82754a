"""
What runs inside a measured Julia process. It mirrors the Python worker file for file, and needs
the standard library alone.
"""
module XBench

using Libdl: Libdl
using LinearAlgebra: BLAS
using TOML: TOML

# Calls on values of unknown type are left to run time. Resolved early, this package's compiled code
# would be thrown away, and compiled again in each worker, once PythonCall added its methods.
Base.Experimental.@max_methods 1

include("channel.jl")
include("values.jl")
include("loading.jl")
include("devices.jl")
include("job.jl")
include("counters.jl")
include("timing.jl")
include("policies.jl")
include("audit.jl")
include("from_python.jl")
include("server.jl")
include("precompile.jl")

end
