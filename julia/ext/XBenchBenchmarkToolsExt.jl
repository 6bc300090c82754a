"Times slices with BenchmarkTools. xbench keeps warm-up and collection to itself."
module XBenchBenchmarkToolsExt

using BenchmarkTools: BenchmarkTools, Benchmark, @benchmarkable
using XBench: XBench, Call

# Pkg enforces no bounds between stacked environments, and the user's comes first.
@static if v"1.5" <= pkgversion(BenchmarkTools) < v"2"
    # Made once: each `@benchmarkable` defines methods, which is slow and makes Libtask compile again.
    const TEMPLATE = @benchmarkable $(
        Call(identity, (1,))
    )() gctrial = false gcsample = false

    function XBench.time_with_benchmarktools(@nospecialize(work), count::Int)
        benchmark = Benchmark(TEMPLATE.samplefunc, (work,), TEMPLATE.params)
        trial = run(benchmark; samples = 1, evals = count, warmup = false)
        return count * only(trial.times), count * only(trial.gctimes)
    end

    XBench.remembering(() -> XBench.time_with_benchmarktools(Call(identity, (1,)), 1))
end

end
