"""xbench installed outside the checkout. Its dependencies are borrowed from this environment."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile

import pytest

from setup_kit import ROOT, bound_by_permissions, snapshot

PIP = [sys.executable, "-m", "pip"]
LOCAL = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([*PIP, "wheel", *LOCAL, "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """One environment for both installs, so that Julia compiles the worker once."""
    folder = tmp_path_factory.mktemp("elsewhere") / "venv"
    venv.create(folder, symlinks=True)
    site = next(folder.glob("lib/*/site-packages"))
    (site / "borrowed.pth").write_text(sysconfig.get_path("platlib"))
    return folder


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
    target = ["--python", elsewhere / "bin" / "python", "install", "--force-reinstall"]
    subprocess.run([*PIP, *target, *LOCAL, request.getfixturevalue(source)], check=True)
    depots = os.environ.get("JULIA_DEPOT_PATH") or os.path.expanduser("~/.julia:")  # noqa: PTH111
    env = {
        **os.environ,
        "XBENCH_JULIA": str(real_julia),
        "XBENCH_CACHE": str(tmp_path / "cache"),
        "JULIA_DEPOT_PATH": f"{elsewhere.parent / 'depot'}:{depots}",
    }
    env.pop("XBENCH_JULIA_PROJECT", None)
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
