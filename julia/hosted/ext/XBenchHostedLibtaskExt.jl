"PythonCall's methods invalidate Libtask's compiler, which would add ten seconds to a first call."
module XBenchHostedLibtaskExt

# fatou-ignore unused-import: loading it is the point
import XBenchHosted

include("../../ext/libtask_rehearsal.jl")

end
