"""What xbench does about a card, where real torch is given a stand-in for the driver."""

import gc
import sys

import numpy as np
import pytest

from setup_kit import write_script
from xbench.runtimes import gpu
from xbench.worker import values
from xbench.worker.counters import Counters
from xbench.worker.frameworks.torch import Torch, TorchCuda, set_tf32, uses_tf32
from xbench.worker.loading import UnavailableError
from xbench.worker.server import Server

NVIDIA_SMI = """
import sys
if sys.argv[1] == "-L":
    print("GPU 0: Small (UUID: GPU-aaaa)\\nGPU 1: Large (UUID: GPU-bbbb)")
    print("  MIG 3g.20gb     Device  0: (UUID: MIG-cccc)")
    print("  MIG 1g.5gb      Device  1: (UUID: MIG-GPU-bbbb/13/0)")
elif "name" in sys.argv[1]:
    print("0, GPU-aaaa, Small\\n1, GPU-bbbb, Large")
else:
    print("0, GPU-aaaa, 580.1, 100, 10, 0x0\\n1, GPU-bbbb, 580.1, 200, 20, 0x0")
"""


@pytest.fixture
def two_cards(tmp_path, monkeypatch):
    write_script(tmp_path / "nvidia-smi", f"#!{sys.executable} -S{NVIDIA_SMI}")
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("_cards", "_instances"):
        monkeypatch.setattr(gpu, name, getattr(gpu, name).__wrapped__)


@pytest.mark.parametrize(
    ("visible", "usable", "clock"),
    [
        ("MIG-cccc", ("Large MIG 3g.20gb",), "200"),
        ("MIG-GPU-bbbb/13/0", ("Large MIG 1g.5gb",), "200"),
        ("1, GPU-aa", ("Large", "Small"), "200"),
        ("0,-1,1", ("Small",), "100"),
        ("MIG-dddd", (), None),
        ("", (), None),
    ],
)
def test_visible_devices_are_read_as_cuda_reads_them(
    two_cards, monkeypatch, visible, usable, clock
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert gpu.usable_gpus() == usable
    assert gpu.gpu_state("cuda").get("gpu_clock_mhz") == clock
    assert gpu.installed_gpus() == ("Small", "Large")


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    callbacks = list(gc.callbacks)
    yield torch
    gc.callbacks[:] = callbacks
    torch.set_grad_enabled(True)
    torch.backends.fp32_precision = torch.backends.cudnn.fp32_precision = "none"
    set_tf32(torch, False)


@pytest.mark.parametrize("on", [False, True])
@pytest.mark.parametrize("theirs", ["tf32", "ieee"])
@pytest.mark.parametrize("where", ["", ".cudnn", ".cudnn.conv", ".cuda.matmul"])
def test_the_tf32_policy_prevails_over_a_files_fp32_precision(torch, where, theirs, on):
    backends = torch.backends
    exec(f"backends{where}.fp32_precision = {theirs!r}")
    set_tf32(torch, on)
    for operation in (backends.cuda.matmul, backends.cudnn.conv, backends.cudnn.rnn):
        assert operation.fp32_precision == ("tf32" if on else "ieee")
    assert uses_tf32(torch) == on
    assert backends.cuda.matmul.allow_tf32 == backends.cudnn.allow_tf32 == on  # inductor reads them


def test_tf32_that_a_call_turns_on_is_read_back(torch):
    set_tf32(torch, False)
    torch.backends.cudnn.conv.fp32_precision = "tf32"
    assert uses_tf32(torch)


@pytest.mark.parametrize(
    ("built_for", "error", "advice"),
    [
        (None, "", "built without CUDA; install a CUDA build"),
        (
            "13.0",
            "The NVIDIA driver on your system is too old (found version 12040). Please update",
            "driver is too old .* built for CUDA 13.0; update the driver",
        ),
        ("13.0", "No CUDA GPUs are available", "cannot use the GPU: No CUDA GPUs are available$"),
    ],
)
def test_a_card_that_torch_cannot_use_gets_the_advice_for_its_cause(
    torch, monkeypatch, built_for, error, advice
):
    def init():
        raise RuntimeError(error)

    monkeypatch.setattr(torch.version, "cuda", built_for)
    monkeypatch.setattr(torch.cuda, "init", init)
    with pytest.raises(UnavailableError, match=advice):
        Torch.open("cuda", False)


def test_a_files_own_wait_comes_before_the_stop_event_and_the_cards_wait(
    torch, monkeypatch, tmp_path
):
    log, names = [], iter(["start", "stop"])

    class Event:
        def __init__(self, enable_timing):
            self.name = next(names)

        def record(self):
            log.append(self.name)

        def elapsed_time(self, stop):
            return 2.0

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "Event", Event)
    monkeypatch.setattr(torch.cuda, "synchronize", lambda: log.append("card"))
    for name in ("init", "set_device", "reset_peak_memory_stats"):
        monkeypatch.setattr(torch.cuda, name, lambda *_: None)
    monkeypatch.setattr(Torch, "open", TorchCuda)
    file = tmp_path / "own_wait.py"
    file.write_text("def f(x): log.append('call')\ndef xbench_synchronize(): log.append('file')")
    monkeypatch.setattr(Counters, "watch_compilers", lambda _: None)  # it would outlast the test
    server = Server(None)
    server.settings = {"device": "cpu", "tf32": False, "gc": "on"}
    server.load({"file": str(file), "framework": "torch"})
    server.module.log = log
    given = values.write(np.ones(2), str(tmp_path / "x"))
    server.bind({"function": "f", "names": ["x"], "inputs": [given]})
    log.clear()
    assert server.slice({"calls": 2})["event_ns"] == 2e6
    assert log == ["file", "stop", "card", "start", "call", "call", "file", "stop", "card"]
