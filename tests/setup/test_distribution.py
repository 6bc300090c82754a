"""xbench installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import subprocess
import zipfile

import pytest

from setup_kit import ROOT, bound_by_permissions, install, snapshot


@pytest.fixture
def git_url():
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


def test_the_wheel_holds_one_package_with_every_file_that_it_reads(wheel):
    with zipfile.ZipFile(wheel) as file:
        names = set(file.namelist())
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"xbench"}
    places = {"orchestrator/xbench": "xbench"}
    places |= {
        name: f"xbench/data/{name}" for name in ("docs", "julia", "python_impls", "workloads")
    }
    expected = {
        f"{place}/{path.relative_to(ROOT / source)}"
        for source, place in places.items()
        for path in (ROOT / source).rglob("[!.]*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert {name for name in names if name.startswith("xbench/")} == expected


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_a_read_only_install_compares_ackley(source, request, elsewhere, real_julia, tmp_path):
    env = install(request.getfixturevalue(source), elsewhere, real_julia, tmp_path / "cache")
    variants = ["--variant", "python/numpy", "--variant", "julia/loop"]
    command = [elsewhere / "bin" / "xbench", "compare", "ackley", *variants, "--quick", "--json"]
    before = snapshot(elsewhere)
    subprocess.run(["chmod", "-R", "a-w", elsewhere / "lib"], check=True)
    try:
        done = subprocess.run(
            [*bound_by_permissions(), *command], cwd=tmp_path, env=env, capture_output=True
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", elsewhere / "lib"], check=True)
    assert done.returncode == 0, done.stderr.decode()
    [comparison] = json.loads(done.stdout)["comparisons"]
    statuses = {variant["name"]: variant["status"] for variant in comparison["variants"]}
    assert statuses == {"python/numpy": "ok", "julia/loop": "ok"}
    assert all(variant["time_ns"] > 0 for variant in comparison["variants"])
    assert snapshot(elsewhere) == before
