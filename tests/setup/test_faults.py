import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from setup_kit import (
    bound_by_permissions,
    kill_and_check_children,
    offer_download,
    snapshot,
    wait_until,
)
from xbench.runtimes.julia.install import find_julia

SETUP = [sys.executable, "-m", "xbench", "setup"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def start_and_reach_download(server):
    server.asked.clear()
    process = subprocess.Popen(SETUP, **PIPES)
    wait_until(lambda: "/bin/julia.tar.gz" in server.asked)
    return process


def leftovers(cache):
    return [p for p in cache.rglob("*") if p.name in ("downloads", "draft", "partial")]


def test_setup_killed_at_random_moments_leaves_nothing_in_the_way(bare, server, real_julia, xbench):
    offer_download(server, real_julia)
    server.gate.clear()
    assert kill_and_check_children(start_and_reach_download(server))
    server.gate.set()
    moments = random.Random(7)
    for _ in range(4):
        process = subprocess.Popen(SETUP, **PIPES)
        time.sleep(moments.uniform(0.4, 1.6))
        kill_and_check_children(process)
    done = xbench("setup")
    assert done.returncode == 0, done.stderr
    assert "Ready to compare" in done.stdout
    assert leftovers(bare) == []


def test_ctrl_c_ends_setup_without_a_traceback_or_a_half_install(bare, server, real_julia):
    offer_download(server, real_julia)
    server.gate.clear()
    process = start_and_reach_download(server)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert not (bare / "julia" / "install").exists()


def test_two_setups_at_once_download_julia_once(bare, server, real_julia):
    offer_download(server, real_julia)
    server.gate.clear()
    first, second = start_and_reach_download(server), subprocess.Popen(SETUP, **PIPES)
    assert "Waiting for another xbench" in second.stderr.readline()
    server.gate.set()
    assert first.communicate(timeout=120)[0] == second.communicate(timeout=120)[0]
    assert (first.returncode, second.returncode) == (0, 0)
    assert server.asked.count("/bin/julia.tar.gz") == 1


def test_a_download_that_runs_out_of_room_is_removed(bare, server, real_julia):
    offer_download(server, real_julia, padding="x" * 2_000_000)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    failed = subprocess.run(SETUP, preexec_fn=limit_files, **PIPES)
    assert (failed.returncode, "Traceback" in failed.stderr) == (2, False)
    assert "File too large" in failed.stderr
    assert not (bare / "julia" / "install").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named_with_its_remedy(with_julia, xbench):
    (with_julia / "julia" / "answers").mkdir(parents=True)
    (with_julia / "julia" / "answers" / "partial").symlink_to("/dev/full")
    failed = xbench("setup")
    assert failed.returncode == 2
    assert "No space left on device. Free some space" in failed.stderr


def test_a_read_only_cache_is_an_error_only_while_it_is_empty(with_julia):
    find = [sys.executable, "-c", "from xbench.runtimes.julia.install import *; find_julia(print)"]
    with_julia.mkdir(mode=0o555)
    failed = subprocess.run([*bound_by_permissions(), *SETUP], **PIPES)
    assert failed.returncode == 2
    assert "name another folder in XBENCH_CACHE" in failed.stderr

    with_julia.chmod(0o755)
    find_julia(print)
    before = snapshot(with_julia)
    subprocess.run(["/bin/chmod", "-R", "a-w", with_julia], check=True)
    assert subprocess.run([*bound_by_permissions(), *find]).returncode == 0
    assert snapshot(with_julia) == before
