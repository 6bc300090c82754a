"""
The worker's code that PythonCall's methods invalidate, compiled again with those in place.

It is not an extension, since building it needs a shared libpython, which some Pythons lack.
"""
module XBenchHosted

# fatou-ignore unused-import: loading them is the point
import PythonCall, BenchmarkTools
using XBench: XBench, Call

const DOCUMENTED = """
    "Text."
    documented(x) = x
    "Text."
    function documented(x::T, y; z = 1) where {T} end
    "Text."
    struct Documented end
    "Text."
    const DOCUMENTED_VALUE = 1
    """

XBench.precompile_worker()
XBench.remembering() do
    include_string(XBench.TopLevel(), @__MODULE__, DOCUMENTED)
    XBench.time_with_benchmarktools(Call(identity, (1,)), 1)
end

end
