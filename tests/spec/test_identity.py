import shutil

import numpy as np
import pytest

from xbench.model.identity import case_id, series_id
from xbench.spec.cases import build_cases
from xbench.spec.options import Options


def series(*targets, **options):
    """The id of the last variant."""
    (case,) = build_cases(targets or ["total"], Options(**options))
    return series_id(case, case.variants[-1])


def test_ids_never_change_since_stored_history_depends_on_them():
    (case,) = build_cases(["total"], Options(threads=2, warmup="25", julia_optimize=3))
    assert (series(), series_id(case, case.variants[0]), case_id(case)) == (
        "d3384432bcd5b759",
        "3e11efd0e93afd77",
        "8d40458e480c1b00",
    )


def test_a_series_survives_new_words_new_code_a_new_parameter_and_a_move(edit, here):
    before = series()
    edit("A sum", "Another description")
    edit("n = 100", "n = 100\nlow = 0.0")
    edit("uniform(n)", "uniform(n, low=low)")
    (here / "f.py").write_text("rewritten = True")
    shutil.copytree(here, here / "moved")
    assert series("moved/total.toml") == before


@pytest.mark.parametrize(
    "options",
    [{"seed": 7}, {"quick": True}, {"budget": 1}, {"gc": "on"}, {"variants": ["python/torch"]}],
)
def test_a_series_ignores_what_does_not_define_it(options):
    assert series(**options) == series()


def test_whatever_changes_the_measurement_starts_a_new_series(edit):
    changes = [
        {},
        {"params": ["n=101"]},
        {"mode": "gradient"},
        {"device": "cuda"},
        {"dtype": "float32"},
        {"threads": 2},
        {"gc": "off"},
        {"warmup": "3"},
        {"warmup": "3s"},
        {"calls": 100},
        {"julia_optimize": 0},
        {"torch_compile": True},
        {"variants": ["julia/loop"]},
    ]
    ids = [series(**change) for change in changes]
    edit("n = 100", "n = 200")
    assert len({*ids, series()}) == len(changes) + 1


def test_function_targets_differ_by_function_and_by_inputs(here):
    (here / "new").mkdir()
    (here / "new" / "f.py").touch()
    np.save("x.npy", np.ones(3))
    np.save("new/x.npy", np.zeros(3))
    inputs = ["uniform(3)", "uniform(4)", "normal(3)", "3", "3.0", "'3'", "x.npy", "new/x.npy"]
    inputs += ["f.py:make", "f.py:other"]
    targets = ["f.py:f", "f.py:g", "f.py:f@torch", "f.jl:f", "new/f.py:f"]
    ids = {series(target, inputs={"x": text}) for target in targets for text in inputs}
    assert len(ids) == len(inputs) * len(targets)


def test_a_function_keeps_its_series_beside_other_rivals():
    assert series("f.jl:f", "f.py:f") == series("./f.py:f")
