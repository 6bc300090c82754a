import pytest

from xbench.model.cases import Function, Variant
from xbench.runtimes.sources import read_source, source_files


@pytest.mark.parametrize(
    ("main", "text", "helper"),
    [
        ("a.jl", 'include("b.jl")', "b.jl"),
        ("a.jl", 'x = 1; include(joinpath(@__DIR__, "lib", "b.jl"))', "lib/b.jl"),
        ("a.jl", "using LinearAlgebra, Mine", "src/Mine.jl"),
        ("a.py", "from b import f", "b.py"),
        ("a.py", "import os, b", "b.py"),
        ("a.py", "from pkg import kern", "pkg/kern.py"),
        ("a.py", "from loose import kern", "loose/kern.py"),
        ("a.py", "import pkg.kern", "pkg/__init__.py"),
        ("a.py", "def f():\n    return importlib.import_module('b')", "b.py"),
        ("pkg/a.py", "from . import helper", "pkg/helper.py"),
        ("pkg/sub/a.py", "from ..helper import *", "pkg/helper.py"),
        ("pkg/a.py", "", "pkg/__init__.py"),
    ],
)
def test_code_that_a_variant_loads_is_hashed_shown_and_sent(tmp_path, main, text, helper):
    files = {"pkg/__init__.py": "", "pkg/sub/__init__.py": "", main: text, helper: "# one"}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    variant = Variant("v", "python", Function("f", tmp_path / main), julia_project=tmp_path)
    before = read_source(variant)
    (tmp_path / helper).write_text("# two")
    assert "# one" in before.text
    assert read_source(variant).sha256 != before.sha256
    assert tmp_path / helper in set(source_files(variant.function, [tmp_path]))


def test_a_file_that_it_does_not_load_leaves_the_hash_alone(tmp_path):
    (tmp_path / "a.py").write_text("import math  # not 'other.py'")
    variant = Variant("v", "python", Function("f", tmp_path / "a.py"))
    before = read_source(variant)
    (tmp_path / "other.py").write_text("x = 1")
    assert read_source(variant) == before
