import tomllib

import pytest

from xbench.errors import XbenchError
from xbench.spec.catalogue import own_workloads
from xbench.spec.files import read_toml

LONG = ".".join(["a"] * 2000)
QUOTED = " . ".join(['"a.b"', "'#'"] * 1000)


@pytest.mark.parametrize(
    "text",
    [
        f"{LONG} = 1",
        f"{QUOTED} = 1",
        f"[{LONG}]",
        f"[[{LONG}]]",
        f"x = {{ {LONG} = 1 }}",
        f'x = """ \\""" \' """" # "\n{LONG} = 1',
        "".join(f"[t{n}.a.b.c.d.e.f]\n" for n in range(5000)),
    ],
    ids=lambda text: text[:12],
)
def test_keys_that_are_too_long_or_too_many_are_refused_and_passed_over_as_bystanders(
    text, tmp_path
):
    (path := tmp_path / "big.toml").write_text(f"variants = 1\n{text}")
    with pytest.raises(XbenchError, match="limit"):
        read_toml(path)
    assert "big" not in own_workloads(tmp_path)


def test_dots_in_text_comments_and_numbers_are_not_keys(tmp_path):
    text = (
        f"# {LONG}\na = '{LONG}'\nb = \"\\\"{LONG}\"\nc = '''\n{LONG} = 1'''\n"
        f'd = """\n"{LONG} = 1"""\n"{LONG}" = [{"1.5, " * 30_000}]\n'
    )
    (path := tmp_path / "fine.toml").write_text(text)
    assert read_toml(path) == tomllib.loads(text)
