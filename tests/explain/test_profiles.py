"""Profiles of code with known shares, from both workers."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from scripted import case
from xbench.explaining.profiles import taking as profiles
from xbench.explaining.profiles.attribution import profile_lines, scaled_to, to_profile
from xbench.model.cases import Function, Input, Policies, Stopping, Variant
from xbench.model.explanations import COLLECTION
from xbench.model.languages import LANGUAGES
from xbench.model.protocol import (
    Bind,
    Call,
    FindDispatch,
    Inspect,
    Load,
    LoadProfiler,
    Profiled,
    ProfileMemory,
    ProfileTime,
    TimeSlice,
)
from xbench.pipeline.batch import measure_batch
from xbench.runtimes.registry import runtime_for
from xbench.timing.pool import WorkerPool
from xbench.worker import values

SUBJECTS = Path(__file__).parent / "subjects"
X = np.linspace(2, 1, 100_000)


class Subject:
    def __init__(self, pool, language, folder):
        self.file, self.folder = SUBJECTS / f"known{LANGUAGES[language].suffix}", folder
        variant = Variant(language, language, Function("tiny", self.file))
        self.worker = pool.ready(case(policies=Policies(julia_host="plain")), variant).worker
        self.worker.request(LoadProfiler())

    def bind(self, function, file=None):
        self.worker.request(Load(file=str(file or self.file)))
        self.worker.request(Bind(function, ["x"], [values.write(X, str(self.folder / "x"))]))
        self.worker.request(Call())

    def profile(self, function, source=None):
        file = source and self.folder / f"{function}.py"
        if file:
            file.write_text(source)
        self.bind(function, file)
        call_ns = min(self.worker.request(TimeSlice(1)).wall_ns for _ in range(2))
        timed = self.worker.request(ProfileTime(max(float(call_ns), 1.0), 0.15e9))
        allocations = self.worker.request(Inspect()).allocations
        return to_profile(timed, self.worker.request(ProfileMemory(allocations)), 0)


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    with WorkerPool(lambda language: runtime_for(language, say=print), random.Random(0)) as pool:
        made = {}

        def subject(language):
            if language not in made:
                made[language] = Subject(pool, language, tmp_path_factory.mktemp(language))
            return made[language]

        yield subject


@pytest.fixture(params=["python", "julia"])
def subject(request, subjects):
    return subjects(request.param)


def marked(profile, mark, field="time_share"):
    return sum(getattr(site, field) for site in profile.sites if site.text.endswith(f"# {mark}"))


def test_an_operator_keeps_its_time_from_the_call_on_a_later_line(subject):
    profile = subject.profile("operators")
    assert marked(profile, "power") > 0.6
    assert marked(profile, "after") < 0.15
    assert profile.sites[0].callee in ("**", "^")


def test_three_times_the_work_gets_three_quarters_of_the_time(subject):
    shares = [marked(subject.profile("loops"), "thrice") for _ in range(3)]
    assert np.median(shares) == pytest.approx(0.75, abs=0.15)


def test_a_long_python_call_is_traced_in_bursts_to_the_same_shares(subjects):
    profile = subjects("python").profile("long_loops")
    assert marked(profile, "thrice") == pytest.approx(0.75, abs=0.2)
    assert profile.interpreter_share > 0.7


def test_work_on_arrays_is_not_put_down_to_the_interpreter(subjects):
    profile = subjects("python").profile("operators")
    assert profile.interpreter_share < 0.05
    assert profile.sites[0].callee == "**"
    assert [(each.name, each.shape) for each in profile.sites[0].operands] == [("x", X.shape)]


def test_a_call_of_nanoseconds_has_a_profile(subject):
    assert marked(subject.profile("tiny"), "tiny") > 0.5


def test_bytes_are_counted_at_the_line_that_allocates_them(subject):
    profile = subject.profile("allocating")
    assert marked(profile, "twice", "allocated_bytes") == pytest.approx(2 * X.nbytes, rel=0.02)
    assert marked(profile, "single", "allocated_bytes") == pytest.approx(X.nbytes, rel=0.02)


def test_a_function_in_place_gets_fresh_inputs_and_is_not_charged_for_them(subject):
    assert marked(subject.profile("in_place"), "sort") > 0.8


def test_an_expression_is_its_own_line(subject):
    assert subject.profile("sum(x)").sites[0].text == "sum(x)"


def test_an_inlined_closure_in_an_included_file_is_found(subjects):
    profile = subjects("julia").profile("elsewhere")
    assert marked(profile, "inlined") > 0.8
    assert ("included.jl", "exp") in {(Path(site.file).name, site.callee) for site in profile.sites}


def test_a_call_whose_line_llvm_lost_is_put_back_at_it(subjects):
    assert marked(subjects("julia").profile("outer"), "outer") > 0.9


def test_time_in_blas_goes_to_the_line_that_called_it(subjects):
    assert marked(subjects("julia").profile("product"), "product") > 0.8


@pytest.mark.parametrize(
    ("mark", "origin"),
    [("global", "`scale`"), ("field", "`stiffness` of `Spring`"), ("captured", "`total`")],
)
def test_a_dispatch_has_its_line_and_the_variable_behind_it(subjects, mark, origin):
    julia = subjects("julia")
    julia.bind(f"on_{mark}")
    site = next(site for site in julia.worker.request(FindDispatch()).sites if site["in_loop"])
    line = int(site["line"].rpartition(":")[2])
    assert julia.file.read_text().splitlines()[line - 1].endswith(f"# {mark}")
    assert origin in site["origin"]


def test_torch_has_its_time_and_its_tensors_by_line(subjects):
    pytest.importorskip("torch")
    source = "import torch\ndef t(x):\n y = torch.from_numpy(x)\n return y**1.7 # power\n"
    profile = subjects("python").profile("t", source)
    assert marked(profile, "power") > 0.6
    assert sum(s.allocated_bytes for s in profile.sites) == pytest.approx(X.nbytes, rel=0.02)


def test_numba_is_seen_as_a_whole_function_and_the_calls_in_it(subjects):
    pytest.importorskip("numba")
    source = "import math, numba\n@numba.njit\ndef n(x):\n return math.cos(x[0])\n"
    profile = subjects("python").profile("n", source)
    assert (profile.compiler, [site.line for site in profile.sites]) == ("numba", [3])
    assert any("cos" in name for name in profile.compiled["calls"])


def test_a_kernel_that_jax_compiled_is_shown_at_its_line(subjects):
    pytest.importorskip("jax")
    source = "import jax\n@jax.jit\ndef j(x):\n y = x * 2\n return y.sort() # sort\n"
    profile = subjects("python").profile("j", source)
    assert marked(profile, "sort") > 0.5
    assert profile.compiler == "jax"


def test_collection_stands_apart_and_the_shares_add_up():
    stacks = [{"file": "f.jl", "line": 2, "weight": 3}, {"weight": 1}]
    profile = to_profile(Profiled(stacks), None, 0.6)
    assert profile.unplaced_share == pytest.approx(0.1)
    assert [(line.callee, line.time_share) for line in profile_lines(profile)] == [
        (COLLECTION, 0.6),
        (None, pytest.approx(0.3)),
    ]


def test_a_crash_or_a_hang_under_the_profiler_costs_only_that_profile(monkeypatch):
    monkeypatch.setattr(profiles, "PATIENCE_S", 3)
    names = ("crashing", "hanging", "total")
    variants = tuple(Variant(n, "python", Function(n, SUBJECTS / "known.py")) for n in names)
    asked = replace(
        case(),
        inputs=(Input("x", "uniform", (1000,)),),
        variants=variants,
        baseline="total",
        reference=variants[-1],
        stopping=Stopping(quick=True),
        explain=True,
    )
    updates = []
    measure_batch([asked], updates.append, print)
    seen = [(each.status, each.time_ns > 0, bool(each.profile)) for each in updates[-1].variants]
    assert seen == [("ok", True, False), ("ok", True, False), ("ok", True, True)]
    assert sum("has no profile" in note for note in updates[-1].notes) == 2


def test_sampled_bytes_add_up_to_the_count_of_the_whole_call():
    stacks = [{"file": "a.jl", "line": line, "bytes": 110.0 * line} for line in (1, 3)]
    profile = to_profile(Profiled([]), scaled_to(Profiled(stacks, counts_bytes=True), 400), 0)
    assert [site.allocated_bytes for site in profile.sites] == pytest.approx([100, 300])
