"""The torch worker on each device. This file needs only pytest, NumPy and torch."""

import gc

import numpy as np
import pytest

from xbench.worker import values
from xbench.worker.server import Server

torch = pytest.importorskip("torch")
CODE = """
def product(a):
    return a @ a

def total(a):
    return (a * a).sum()

def place(a):
    return a.device.type
"""


class Quiet:
    def send(self, message):
        pass


@pytest.fixture
def bind(tmp_path):
    callbacks = list(gc.callbacks)

    def bound(device, function, *inputs, tf32=False, **fields):
        (tmp_path / "on_device.py").write_text(CODE)
        server = Server(Quiet())
        server.configure({"device": device, "tf32": tf32, "gc": "on"})
        server.load({"file": str(tmp_path / "on_device.py"), "framework": "torch"})
        given = [values.write(value, str(tmp_path / str(i))) for i, value in enumerate(inputs)]
        names = [f"x{index}" for index in range(len(inputs))]
        reply = server.bind({"function": function, "names": names, "inputs": given, **fields})
        return (
            server,
            reply,
            lambda: values.read(server.call({"save": str(tmp_path / "out")})["output"]),
        )

    yield bound
    gc.callbacks[:] = callbacks
    torch.set_grad_enabled(True)


def matrix(n):
    return np.random.default_rng(0).normal(size=(n, n)).astype(np.float32)


EVERY_DEVICE = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)]
)


@EVERY_DEVICE
def test_inputs_are_on_the_device_before_the_call(bind, device):
    _, reply, call = bind(device, "place", matrix(8))
    assert call() == device
    assert reply["transfer_ns"] > 0
    assert reply["waits"] == (device == "cuda")


@EVERY_DEVICE
def test_autograd_takes_the_incoming_gradient(bind, device):
    a = matrix(8)
    _, _, call = bind(device, "total", a, np.float32(3), mode="gradient", autograd=[0])
    result, gradient = call()
    assert result == pytest.approx((a * a).sum(), rel=1e-5)
    np.testing.assert_allclose(gradient, 6 * a, rtol=1e-5)


@EVERY_DEVICE
def test_a_product_keeps_full_single_precision_and_is_seen_to_use_blas(bind, device):
    a = matrix(256)
    server, _, call = bind(device, "product", a)
    assert np.abs(call() - a.astype(float) @ a).max() < 1e-3
    assert server.inspect({})["uses_blas"]


@pytest.mark.gpu
def test_tf32_is_on_only_when_asked_for(bind):
    for asked in (True, False):
        server, _, _ = bind("cuda", "product", matrix(8), tf32=asked)
        assert server.framework.describe_device()["tf32"] == asked


@pytest.mark.gpu
def test_a_first_batch_takes_as_long_as_a_second_and_as_the_cards_own_clock_says(bind):
    server, _, call = bind("cuda", "product", matrix(4096))
    call()
    first, second = (server.slice({"calls": 20}) for _ in range(2))
    assert first["wall_ns"] == pytest.approx(second["wall_ns"], rel=0.3)
    assert second["event_ns"] == pytest.approx(second["wall_ns"], rel=0.2)
    assert server.framework.describe_device()["peak_bytes"] >= 2 * 4 * 4096**2


@pytest.mark.gpu
def test_flushing_l2_is_outside_the_timing_and_latency_is_above_throughput(bind):
    server, _, call = bind("cuda", "product", matrix(16))
    call()
    server.slice({"calls": 200, "flush_l2": True})
    batched, singly, flushed = (
        server.slice({"calls": 200, **how}) for how in ({}, {"singly": True}, {"flush_l2": True})
    )
    assert batched["wall_ns"] < singly["wall_ns"]
    assert flushed["wall_ns"] < 3 * singly["wall_ns"]
