"""Where arrays live, and how to wait until the work on them is done."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .channel import Message
from .loading import UnavailableError


class Host:
    """NumPy arrays in main memory. `synchronize` is set where calls return before they finish."""

    synchronize: Callable[[], object] | None = None

    def upload(self, array: NDArray[Any]) -> Any:
        return array

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def is_array(self, value: Any) -> bool:
        return isinstance(value, np.ndarray)

    def overwrite(self, target: Any, source: Any) -> None:
        np.copyto(target, source)

    def drain(self) -> None:
        if self.synchronize:
            self.synchronize()

    def flush_cache(self) -> None:
        """Only a GPU's cache is flushed."""

    def start_event(self) -> None:
        """Only a GPU has a clock of its own."""

    def event_ns(self) -> float:
        return 0.0

    def describe(self) -> Message:
        return {}


class TorchHost(Host):
    """torch tensors in main memory."""

    name = "cpu"

    def __init__(self) -> None:
        self.torch: Any = importlib.import_module("torch")

    def upload(self, array: NDArray[Any]) -> Any:
        # A copy, so that it has torch's own alignment.
        return self.torch.from_numpy(array).to(self.name, copy=True)

    def download(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.detach().cpu().numpy())

    def is_array(self, value: Any) -> bool:
        return isinstance(value, self.torch.Tensor)

    def overwrite(self, target: Any, source: Any) -> None:
        target.detach().copy_(source.detach())


class TorchCuda(TorchHost):
    """torch tensors on an NVIDIA card."""

    def __init__(self, name: str, tf32: bool) -> None:
        super().__init__()
        cuda = self.torch.cuda
        if not cuda.is_available():
            raise UnavailableError(
                f"torch {self.torch.__version__} finds no GPU; install a CUDA build of torch"
            )
        self.name = name
        cuda.set_device(self.torch.device(name).index or 0)
        self.torch.backends.cuda.matmul.allow_tf32 = tf32
        self.torch.backends.cudnn.allow_tf32 = tf32
        self._start, self._stop = cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)
        self._scrub: Any = None
        self.synchronize = self._finish
        cuda.reset_peak_memory_stats()

    def _finish(self) -> None:
        self._stop.record()
        self.torch.cuda.synchronize()  # cudaDeviceSynchronize: blocking, and every stream

    def flush_cache(self) -> None:
        if self._scrub is None:
            size = self.torch.cuda.get_device_properties(self.name).L2_cache_size
            self._scrub = self.torch.empty(2 * size, dtype=self.torch.uint8, device=self.name)
        self._scrub.zero_()

    def start_event(self) -> None:
        self._start.record()

    def event_ns(self) -> float:
        return float(self._start.elapsed_time(self._stop)) * 1e6

    def describe(self) -> Message:
        backends = self.torch.backends
        return {
            "card": self.torch.cuda.get_device_name(),
            "cuda": str(self.torch.version.cuda),
            "tf32": bool(backends.cuda.matmul.allow_tf32 or backends.cudnn.allow_tf32),
            "peak_bytes": int(self.torch.cuda.max_memory_allocated()),
        }


def open_device(name: str, framework: str, tf32: bool) -> Host:
    if name == "cpu":
        return TorchHost() if framework == "torch" else Host()
    if framework != "torch":
        raise UnavailableError(f"only torch variants run on {name} in Python; add @torch")
    return TorchCuda(name, tf32)
