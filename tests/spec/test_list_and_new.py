import json

import pytest

from xbench.errors import XbenchError
from xbench.spec.cases import build_cases
from xbench.spec.options import Options
from xbench.spec.workload.scaffold import write_workload


def test_the_list_has_built_in_and_own_workloads_and_passes_over_other_files(xbench, here):
    (here / "pyproject.toml").write_text("[project]")
    (here / "broken.toml").write_text("variants = 3")
    result = xbench("list", "--json")
    listed = {entry["name"]: entry for entry in json.loads(result.stdout)}
    assert listed["total"]["modes"] == ["forward", "gradient"]
    assert listed["total"]["tags"] == ["sums"]
    assert "julia/loop" in listed["ackley"]["variants"]
    assert result.stderr.startswith("xbench: left out: broken.toml: variants:")
    assert (result.returncode, result.stderr.count("\n")) == (0, 1)


@pytest.mark.parametrize("name", [(), ("ackley",), ("mine",)])
def test_listings_fit_in_80_columns(xbench, here, name):
    (here / "mine.toml").write_text(f'description = "{"long " * 40}"\nworkloads = ["ackley"]')
    text = xbench("list", *name).stdout
    assert "ackley" in text
    assert max(map(len, text.splitlines())) <= 80


def test_a_workloads_page_shows_its_text_as_text(xbench, edit):
    edit("", r'maths = "[bold]x[i]\u001b[2J"')
    text = xbench("list", "total").stdout
    for expected in (r"[bold]x[i]\x1b[2J", "n = 100", "x = uniform(n)", "f.py:f; baseline"):
        assert expected in text


def test_an_unknown_name_exits_with_2_and_a_suggestion(xbench):
    result = xbench("list", "ackly")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Did you mean 'ackley'" in result.stderr


@pytest.mark.parametrize("name", ["blur", "my-kernel", "énergie libre", "deep/er/blur", "random"])
def test_a_new_workload_loads(name):
    toml, *sources = write_workload(name)
    (case,) = build_cases([name], Options())
    assert case.workload == toml.stem
    assert {variant.function.file for variant in case.variants} == set(sources)
    assert "random.py" not in [source.name for source in sources]


def test_new_writes_nothing_when_one_of_its_files_exists(here):
    before = {path: path.read_bytes() for path in here.iterdir()}
    with pytest.raises(XbenchError, match=r"f\.jl exists"):
        write_workload("f")
    assert {path: path.read_bytes() for path in here.iterdir()} == before


@pytest.mark.parametrize("name", ["", "_hidden", 'a"b', "a:b", "..", "x" * 300])
def test_new_refuses_a_name_that_could_not_be_found_again(name):
    with pytest.raises(XbenchError, match="cannot name a workload"):
        write_workload(name)


def test_a_new_workload_runs_at_once_and_its_two_sides_agree(xbench):
    assert "xbench compare blur" in xbench("new", "blur").stdout
    result = xbench("compare", "blur", "--quick", "--julia-host", "plain", "--json")
    (comparison,) = json.loads(result.stdout)["comparisons"]
    assert [variant["status"] for variant in comparison["variants"]] == ["ok", "ok"]
