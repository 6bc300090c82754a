"""The few real runs that the contract's tests share."""

import shutil

import pytest

import xbench
from contract.kit import HERE, document


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    return shutil.copytree(HERE / "project", tmp_path_factory.mktemp("contract") / "project")


@pytest.fixture(scope="session")
def sweep(project):
    """The document of an ad hoc sweep with a finding and a failure."""
    targets = ["kernels.py:total", "./kernels.py:in_place", "kernels.py:broken", "numpy:sum"]
    options = ["--input", "x=kernels.py:weights", "--param", "n=1000,10000", "--quick"]
    return document("compare", *targets, *options, cwd=project, status=1)


@pytest.fixture(scope="session")
def result(project, sweep):
    """Part of the same sweep again, from Python, so that its series have a history."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project)
        return xbench.compare(
            "kernels.py:total",
            "numpy:sum",
            inputs={"x": "kernels.py:weights"},
            params={"n": [1000, 10000]},
            quick=True,
            db=project / "xbench.duckdb",
        )
