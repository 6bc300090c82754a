"""The command line against a real scheduler and real workers."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from filelock import FileLock

from cluster.loopback import until
from xbench.store.read import load_run, load_runs

# It stops in mid-call at the size that the file `hold` names, from its `after`th process on.
HOLDING = """
import os, tempfile, time
from pathlib import Path

HERE = Path({folder!r})
tempfile.mkdtemp(".start", dir=HERE)  # a file would count as changed data, and outdate results
NUMBER = sum(name.endswith(".start") for name in os.listdir(HERE))

def f(x):
    if len(x) == {size} and NUMBER >= {after} and not (HERE / "held").exists():
        (HERE / "draft").write_text(f"{{os.environ['TEST_NAME']}} {{os.getpid()}}")
        (HERE / "draft").rename(HERE / "held")
        time.sleep(600)
    return x.sum()
"""
WORKLOAD = """
[params]
n = 10
[inputs]
x = "uniform(n)"
[variants."python/sum"]
file = "holding.py"
forward = "f"
"""


def write_suite(folder, sizes, hold_at=0, after=0, defaults="quick = true"):
    (folder / "holding.py").write_text(
        HOLDING.format(folder=str(folder), size=hold_at, after=after)
    )
    (folder / "total.toml").write_text(WORKLOAD)
    (folder / "suite.toml").write_text(
        f'[defaults]\n{defaults}\nwarmup = "none"\n'
        f'[[workloads]]\nname = "total.toml"\nparams = {{ n = {sizes} }}\n'
    )


def held(folder):
    """The machine and the process that are stuck in the variant."""
    until((folder / "held").exists, "the variant to be called")
    name, pid = (folder / "held").read_text().split()
    return name, psutil.Process(int(pid))


def ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def finish(caller, status=0):
    assert caller.wait(240) == status, caller.log.read_text() + caller.out.read_text()
    assert "Traceback" not in caller.log.read_text()
    return caller.log.read_text()


def stored():
    return load_run(Path(os.environ["XBENCH_DB"]))


def assert_freed(lab, name, process):
    until(lambda: ended(process), "the measured process to end", 30)
    with FileLock(lab.lock(name), timeout=30):
        until(lambda: not lab.leftovers(name), "the received files to be removed", 30)


def test_the_users_files_travel_and_give_the_ids_and_sources_of_a_local_run(lab, tmp_path):
    (tmp_path / "helper.py").write_text("SCALE = 2\n")
    (tmp_path / "offset.txt").write_text("1")
    (tmp_path / "a.py").write_text(
        "import os, helper\n"
        "if 'TEST_NAME' in os.environ:\n"
        "    assert helper.__file__.startswith(os.environ['XBENCH_CACHE'])\n"
        "    assert os.getcwd().startswith(os.environ['XBENCH_CACHE'])\n"
        "    assert os.environ.get('PYTHONHASHSEED') != '6640'\n"
        "OFFSET = int(open('offset.txt').read())\n"
        "def f(x): return helper.SCALE * x.sum() + OFFSET\n"
        "def g(x): raise ValueError('no')\n"
    )
    (tmp_path / "close.py").write_text("def close(a, b): return bool(abs(a - b) < 1e-6)\n")
    np.save(tmp_path / "x.npy", np.arange(700_000.0))  # more than one chunk
    words = ("compare", "a.py:f", "a.py:g", "--input", "x=x.npy", "--check", "close.py:close")
    words += ("--quick", "--warmup", "none")
    finish(lab.net.start("-m", "xbench", *words, env=lab.using("caller"), cwd=tmp_path), 1)
    [local] = stored()[1]
    said = finish(lab.call(tmp_path, *words, "--each-machine"), 1)

    def essence(comparison):
        variants = [(v.series_id, v.source, v.status, v.reason) for v in comparison.variants]
        return comparison.case_id, variants

    remote = stored()[1]
    assert sorted(each.machine.name for each in remote) == ["big", "small"]
    assert [essence(each) for each in remote] == [essence(local)] * 2
    assert all(each.variants[0].slices for each in remote)
    assert f"{tmp_path}/a.py:8" in remote[0].variants[1].reason
    assert "On small, several Dask workers share a machine" in said
    until(lambda: not lab.leftovers("small") + lab.leftovers("big"), "the files to be removed", 30)


def test_a_knob_travels_with_its_expected_value_and_its_error_function(lab, tmp_path):
    (work := tmp_path / "work").mkdir()
    (work / "a.py").write_text("def f(x, n): return x + 1 / n\n")
    (work / "gap.py").write_text(
        "import os\n"
        "assert __file__.startswith(os.environ['XBENCH_CACHE'])\n"
        "def gap(a, b): return abs(a - b)\n"
    )
    np.save(tmp_path / "exact.npy", 5.0)
    words = ("compare", "a.py:f", "--input", "x=5.0", "--knob", "n=1,100", "--at-error", "0.101")
    words += ("--reference", "../exact.npy", "--error-function", "gap.py:gap", "--quick", "--json")
    with FileLock(lab.lock("small")), FileLock(lab.lock("big")):
        caller = lab.call(work, *words)
        until(lambda: "Waiting for another xbench" in caller.log.read_text(), "the files to go")
        (tmp_path / "exact.npy").unlink()
    finish(caller)
    [answer] = json.loads(caller.out.read_text())["equal_error"]
    assert answer["variants"][0]["setting"] == {"n": 10}


def test_a_built_in_comes_from_the_workers_own_install_and_waits_for_the_machine(lab, tmp_path):
    words = ("compare", "ackley", "--variant", "python/numpy", "--param", "n=10", "--quick")
    with FileLock(lab.lock("small")), FileLock(lab.lock("big")):
        caller = lab.call(tmp_path, *words, "--json")
        until(lambda: "Waiting for another xbench" in caller.log.read_text(), "it to say so")
        folders = lab.leftovers("small") + lab.leftovers("big")
        assert folders and not [file for folder in folders for file in folder.rglob("*.py")]
    finish(caller)
    [comparison] = json.loads(caller.out.read_text())["comparisons"]
    assert comparison["variants"][0]["status"] == "ok"
    assert comparison["machine"]["name"] in ("small", "big")


def test_a_case_that_no_machine_can_serve_is_skipped_with_the_reason(lab, tmp_path):
    write_suite(tmp_path, [10])
    with (tmp_path / "suite.toml").open("a") as suite:
        suite.write('[device.rare]\ndevice = "cpu"\ncpu = "Abacus"\n')
    finish(lab.call(tmp_path, "run", "suite.toml"))
    [variant] = stored()[1][0].variants
    assert variant.status == "skipped"
    assert "no machine in the cluster" in variant.reason and "'Abacus'" in variant.reason


def test_a_function_and_an_array_in_memory_travel_with_the_module_that_they_use(lab, tmp_path):
    (tmp_path / "kit.py").write_text("def is_a_copy(): return '/scratch/' in __file__")
    script = (
        "import sys, kit, numpy, xbench\n"
        "def f(x):\n"
        "    assert kit.is_a_copy()\n"
        "    return x.sum()\n"
        "xbench.compare(f, inputs={'x': numpy.ones(9)}, quick=True, scheduler=sys.argv[1])\n"
    )
    (tmp_path / "main.py").write_text(script)
    finish(lab.net.start("main.py", lab.net.address, env=lab.using("caller"), cwd=tmp_path))
    [variant] = stored()[1][0].variants
    assert variant.status == "ok", variant.reason
    assert "def f(x)" in variant.source.text and "def is_a_copy" in variant.source.text


def test_an_interpreter_that_the_machine_lacks_is_a_skip(lab, tmp_path):
    write_suite(tmp_path, [10])
    (tmp_path / "python").symlink_to(sys.executable)
    script = (
        "import os, sys, xbench, xbench.commands.staging as staging\n"
        "build = staging.build_cases\n"
        "staging.build_cases = lambda *a, **k: (build(*a, **k), os.remove('python'))[0]\n"
        "xbench.compare('total.toml', python='./python', scheduler=sys.argv[1])\n"
    )
    finish(lab.net.start("-c", script, lab.net.address, env=lab.using("caller"), cwd=tmp_path))
    [variant] = stored()[1][0].variants
    assert variant.status == "skipped"
    assert f"no Python at {tmp_path}/python on " in variant.reason


def test_ctrl_c_frees_the_machine_and_resume_knows_which_kind_did_what(lab, tmp_path):
    write_suite(tmp_path, [10, 20], hold_at=20)
    caller = lab.call(tmp_path, "run", "suite.toml", "--each-machine")
    name, process = held(tmp_path)
    until(lambda: sum(c.complete for c in stored()[1]) == 3, "the other machine to finish")
    caller.send_signal(signal.SIGTERM)  # as Ctrl-C, which a background job would ignore
    assert "--resume" in finish(caller, 130)
    assert_freed(lab, name, process)
    first, before = stored()

    finish(lab.call(tmp_path, "run", "suite.toml", "--each-machine", "--resume"))
    run, after = stored()
    assert (run.run_id, run.status) == (first.run_id, "done")
    assert [(c.machine.name, c.params["n"]) for c in after if c not in before] == [(name, 20)]
    assert len(after) == 4


def test_a_caller_that_is_killed_leaves_nothing_running(lab, tmp_path):
    write_suite(tmp_path, [10], hold_at=10)
    caller = lab.call(tmp_path, "run", "suite.toml")
    name, process = held(tmp_path)
    lab.net.kill(caller)
    assert_freed(lab, name, process)


def test_a_killed_workers_case_runs_elsewhere_and_is_stored_once(new_lab, tmp_path):
    lab = new_lab()
    workers = {name: lab.machine(name) for name in ("left", "right")}
    lab.net.joined(*workers.values())
    # The caller loads it first, to see which files it needs.
    write_suite(tmp_path, [10], hold_at=10, after=3, defaults='precision = "30%"')
    caller = lab.call(tmp_path, "run", "suite.toml")
    name, process = held(tmp_path)
    [draft] = until(lambda: stored()[1], "the first replicate to be stored")
    assert (draft.machine.name, draft.complete) == (name, False)
    lab.net.kill(workers.pop(name))

    assert f"on {name}." in finish(caller)
    [comparison] = stored()[1]
    assert comparison.complete and comparison.replicates >= 5
    assert [comparison.machine.name] == list(workers)
    assert ended(process)


def test_a_worker_that_falls_silent_is_given_up(new_lab, tmp_path):
    lab = new_lab()
    workers = {name: lab.machine(name) for name in ("left", "right")}
    lab.net.joined(*workers.values())
    write_suite(tmp_path, [10], hold_at=10)
    script = (
        "import sys, xbench\n"
        "from xbench.cluster import connection\n"
        "connection.PING_EVERY_S, connection.SILENCE_S = 0.2, 3\n"
        "xbench.compare('total.toml', quick=True, scheduler=sys.argv[1])\n"
    )
    caller = lab.net.start("-c", script, lab.net.address, env=lab.using("caller"), cwd=tmp_path)
    name, _ = held(tmp_path)
    workers.pop(name).send_signal(signal.SIGSTOP)
    finish(caller)
    [comparison] = stored()[1]
    assert [comparison.machine.name] == list(workers)
    assert comparison.variants[0].status == "ok"


def test_resume_finishes_a_run_whose_scheduler_was_lost(new_lab, lab, tmp_path):
    doomed = new_lab()
    worker = doomed.machine("only")
    write_suite(tmp_path, [10, 20], hold_at=20)
    doomed.net.joined(worker)
    caller = doomed.call(tmp_path, "run", "suite.toml")
    name, process = held(tmp_path)
    until(lambda: stored()[1], "the first case to be stored")
    doomed.net.kill(doomed.net.scheduler)
    said = finish(caller, 2)
    assert "stopped answering" in said and "--resume" in said
    until(lambda: ended(process), "the measured process to end", 30)

    finish(lab.call(tmp_path, "run", "suite.toml", "--resume"))
    assert len(load_runs(Path(os.environ["XBENCH_DB"]))) == 1
    assert [(c.params["n"], c.machine.name == name) for c in stored()[1]] == [
        (10, True),
        (20, False),
    ]


def test_no_workers_and_workers_with_another_xbench_are_refused(new_lab, tmp_path):
    lab = new_lab()
    write_suite(tmp_path, [10])
    hasty = {"XBENCH_WORKER_WAIT_S": 0}
    assert "has no workers" in finish(lab.call(tmp_path, "run", "suite.toml", env=hasty), 2)
    lab.net.joined(
        lab.machine("a", install="older"),
        lab.machine("b", install="edited"),
        lab.machine("c", env={"TEST_WITHOUT": "xbench"}),
    )
    said = finish(lab.call(tmp_path, "run", "suite.toml"), 2)
    assert "It has xbench 0.0.1, and this is" in said
    assert "has other code or built-in workloads" in said
    assert "Install this xbench there" in said
    assert not Path(os.environ["XBENCH_DB"]).exists()  # no empty run for --resume to find


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
def test_tls_works_as_the_manual_sets_it_up(new_lab, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/cluster.md").read_text()
    recipe = manual[manual.index("openssl req") :].partition("```")[0]
    listing = subprocess.run(
        ["sh", "-ec", f"{recipe}\nenv"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    tls = dict(line.split("=", 1) for line in listing.stdout.splitlines() if line[:5] == "DASK_")
    lab = new_lab("--protocol", "tls", env=tls)
    lab.net.joined(lab.machine("safe", env=tls))
    write_suite(tmp_path, [10])
    assert lab.net.address.startswith("tls://")
    assert "Cannot connect" in finish(lab.call(tmp_path, "run", "suite.toml"), 2)
    finish(lab.call(tmp_path, "run", "suite.toml", env=tls))
    assert stored()[1][0].variants[0].status == "ok"


@pytest.mark.parametrize("listening", [False, True], ids=["closed", "silent"])
def test_an_address_that_does_not_answer_is_given_up(listening, monkeypatch, tmp_path):
    import xbench
    from xbench.cluster import connection

    assert connection.CONNECT_S <= 10  # with start-up, inside the 15 s that the manual promises
    monkeypatch.setattr(connection, "CONNECT_S", 0.5)
    write_suite(tmp_path, [10])
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        address, start = f"tcp://127.0.0.1:{port.getsockname()[1]}", time.monotonic()
        with pytest.raises(xbench.XbenchError, match=f"No Dask scheduler answered at {address}"):
            xbench.compare(tmp_path / "total.toml", scheduler=address)
    assert time.monotonic() - start < 25  # Dask alone would try for 30 s


def test_without_dask_a_local_run_works_and_a_cluster_run_says_how_to_get_it(tmp_path):
    write_suite(tmp_path, [10])
    script = (
        "import sys, xbench, xbench.cli.main\n"
        "xbench.compare('total.toml', quick=True)\n"
        "assert not {'dask', 'distributed', 'xbench.cluster'} & set(sys.modules)\n"
        "sys.modules['distributed'] = None\n"
        "for at in ({'scheduler': 'tcp://127.0.0.1:1'}, {'scheduler': ' '}, {'each_machine': 1}):\n"
        "    try: xbench.compare('total.toml', **at)\n"
        "    except xbench.XbenchError as error: print(error)\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    missing, empty, alone = done.stdout.splitlines()
    assert "needs Dask" in missing and "needs an address" in empty and "needs a cluster" in alone
