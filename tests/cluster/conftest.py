"""Loopback clusters whose workers pass for separate machines, each with its own xbench."""

import shutil
from pathlib import Path

import pytest

from cluster.loopback import Loopback

ROOT = Path(__file__).resolve().parents[2]
# Python runs this at start-up, in the worker and in every process that it starts.
DISGUISE = """
import os, platform, sys
if name := os.environ.get("TEST_NAME"):
    platform.node = lambda: name
    os.cpu_count = lambda: int(os.environ["TEST_CORES"])
if os.environ.get("TEST_WITHOUT"):
    sys.modules[os.environ["TEST_WITHOUT"]] = None
"""


class Lab:
    """One cluster, and the installs that its caller and its workers use."""

    def __init__(self, folder, installs, *flags, env=None):
        self.installs = installs
        blind = self.using("worker") | {"TEST_WITHOUT": "xbench"}  # a scheduler needs none
        self.net = Loopback(folder, *flags, env=blind | (env or {}))

    def using(self, install):
        return {"PYTHONPATH": self.installs / install / "orchestrator"}

    def machine(self, name, *flags, cores=4, install="worker", env=None):
        own = {
            "TEST_NAME": name,
            "TEST_CORES": cores,
            "XBENCH_LOCK": self.lock(name),
            "XBENCH_CACHE": self.net.folder / name,
        }
        flags = flags or ("--no-nanny",)
        return self.net.worker(*flags, env=self.using(install) | own | (env or {}))

    def lock(self, name):
        return self.net.folder / f"{name}.lock"

    def leftovers(self, name):
        return list((self.net.folder / name).glob("scratch/*"))

    def call(self, cwd, *arguments, env=None):
        """Starts the command line, and does not wait for it."""
        arguments = ("-m", "xbench", *arguments, "--scheduler", self.net.address)
        return self.net.start(*arguments, env=self.using("caller") | (env or {}), cwd=cwd)


@pytest.fixture(scope="session")
def installs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installs")
    for part in ("orchestrator", "julia", "python_impls", "workloads"):
        shutil.copytree(ROOT / part, folder / "caller" / part)
    (folder / "caller/orchestrator/sitecustomize.py").write_text(DISGUISE)
    for name in ("worker", "older", "edited"):
        shutil.copytree(folder / "caller", folder / name)
    with (folder / "older/orchestrator/xbench/__init__.py").open("a") as file:
        file.write('__version__ = "0.0.1"\n')
    with (folder / "edited/python_impls/functions/ackley_numpy.py").open("a") as file:
        file.write("# edited\n")
    return folder


@pytest.fixture
def new_lab(tmp_path, installs):
    made = []

    def make(*flags, env=None):
        made.append(Lab(tmp_path / f"lab{len(made)}", installs, *flags, env=env))
        return made[-1]

    yield make
    for lab in made:
        lab.net.__exit__()


@pytest.fixture(scope="module")
def lab(tmp_path_factory, installs):
    """Two kinds of machine. The small one has two workers, and the big one has a nanny."""
    lab = Lab(tmp_path_factory.mktemp("lab"), installs)
    with lab.net:
        small = [lab.machine("small"), lab.machine("small")]
        lab.net.joined(*small, lab.machine("big", "--nanny", cores=64))
        yield lab
