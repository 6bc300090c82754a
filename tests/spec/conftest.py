import pytest

WORKLOAD = """
description = "A sum"
tags = ["sums"]

[params]
n = 100

[inputs]
x = "uniform(n)"

[gradient]
wrt = ["x"]
small = { n = 3 }

[variants."julia/loop"]
file = "f.jl"
forward = "f"
gradient = "g"

[variants."python/numpy"]
file = "f.py"
forward = "f"

[variants."python/torch"]
file = "f.py"
framework = "torch"
forward = "t"
gradient = "autograd"
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """A user's folder, with the workload `total` in it."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "f.py").write_text("def f(x):\n    return x.sum()\n")
    (tmp_path / "f.jl").write_text("f(x) = sum(x)\n")
    (tmp_path / "total.toml").write_text(WORKLOAD)
    return tmp_path


@pytest.fixture
def edit(here):
    """Replaces a piece of total.toml. With no old text, the new text goes at the top."""

    def replace(old, new):
        path = here / "total.toml"
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new if old else f"{new}\n", 1), encoding="utf-8")

    return replace
