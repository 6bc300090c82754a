"Keeps Libtask's own compiler compiled, which would otherwise take seconds in every process."
module XBenchLibtaskExt

include("libtask_rehearsal.jl")

end
