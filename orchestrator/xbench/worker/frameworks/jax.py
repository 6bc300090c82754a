"""JAX, in main memory or on an NVIDIA card."""

from __future__ import annotations

import importlib
import os
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..loading import UnavailableError
from .framework import Framework, Function, compile_cache
from .reach import Reach

_OWN = {"jax", "jaxlib", "equinox", "flax", "optax", "diffrax"}  # and what is built on it
_NARROW = {"float16", "float32", "complex64"}
_ONLY_ON_ITS_ARRAYS = {"at", "block_until_ready"}
_CONVERSIONS = {"asarray", "array"}
_NEVER_SLEEP = {*_OWN, "numpy", "math", "builtins", "functools", "operator", "_operator"}
_COMPILING = "/jax/core/compile/"  # tracing, lowering and XLA's own work
_watchers: set[Function] = set()


class Jax(Framework):
    """JAX arrays in main memory."""

    package = "jax"
    is_asynchronous = True
    _user_wide: ClassVar[bool] = False  # the user's own code has asked for 64 bits

    def __init__(self) -> None:
        self.jax: Any = importlib.import_module("jax")
        self.device = self._find_device()
        self._compiled: set[Function] = set()

    def _find_device(self) -> Any:
        return self.jax.devices("cpu")[0]

    @classmethod
    def open(cls, device: str, tf32: bool) -> Framework:
        return Jax() if device == "cpu" else JaxCuda(device, tf32)

    @classmethod
    def expect(cls, settings: Message) -> None:
        os.environ["PJRT_NPROC"] = str(settings.get("threads", 1))  # the size of XLA's pools
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # rivals share the card
        if folder := compile_cache():
            os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{folder}/jax"
            os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
        if settings["device"] == "cpu":
            os.environ["JAX_PLATFORMS"] = "cpu"
        else:
            os.environ.pop("JAX_PLATFORMS", None)

    @classmethod
    def on_import(cls) -> None:
        config = sys.modules["jax"].config
        update, Jax._user_wide = config.update, config.jax_enable_x64
        update("jax_cpu_enable_async_dispatch", False)  # so that calls run on the timed thread
        update("jax_enable_x64", True)  # constants that a file makes as it loads lose nothing

        def update_and_note(name: str, value: Any) -> None:
            if name == "jax_enable_x64":
                Jax._user_wide = bool(value)
            update(name, value)

        config.update = update_and_note

    @classmethod
    def set_precision(cls, dtype: str | None, read_arrays: Function) -> None:
        """In 64-bit mode `jnp.zeros` would promote float32, and out of it float64 is rounded."""
        floats: set[str] = set()
        needs: list[bool] = []

        def look(array: NDArray[Any]) -> NDArray[Any]:
            if array.dtype.kind in "fc":
                floats.add(array.dtype.name)
            elif array.dtype.kind in "iu" and array.dtype.itemsize == 8:
                needs.append(not np.array_equal(array, array.astype(array.dtype.kind + "4")))
            return array

        read_arrays(look)
        narrow = floats <= _NARROW and not any(needs) if floats else dtype in _NARROW and not needs
        config = importlib.import_module("jax").config
        type(config).update(config, "jax_enable_x64", Jax._user_wide or not narrow)

    @classmethod
    def recognises(cls, reach: Reach) -> bool:
        """Code that computes with NumPy too keeps NumPy's arrays, which JAX accepts."""
        marks = reach.attributes & _ONLY_ON_ITS_ARRAYS if "jax" in sys.modules else set()
        computes = any(
            package in ("numpy", "scipy", "numba", "torch") and name not in _CONVERSIONS
            for package, name in reach.calls
        )
        if computes:
            return "at" in marks and bool(reach.packages & _OWN)
        return bool(marks or reach.packages & _OWN)

    @classmethod
    def is_used(cls, reach: Reach) -> bool:
        return bool(reach.packages & _OWN)

    @classmethod
    def hands_off(cls, reach: Reach) -> bool:
        return reach.packages <= _NEVER_SLEEP

    @classmethod
    def is_array(cls, value: Any) -> bool:
        return isinstance(value, sys.modules["jax"].Array)

    @classmethod
    def download(cls, array: Any) -> NDArray[Any]:
        if "key" in str(array.dtype):
            array = sys.modules["jax"].random.key_data(array)
        # A copy, because a buffer that NumPy can see cannot be donated.
        return np.array(array, np.float32 if "bfloat" in str(array.dtype) else None)

    @classmethod
    def is_pending(cls, result: Any) -> bool:
        return any(map(cls.is_array, _leaves(result)))

    @classmethod
    def is_consumed(cls, value: Any) -> bool:
        return any(cls.is_array(leaf) and leaf.is_deleted() for leaf in _leaves(value))

    @classmethod
    def waiting(cls, function: Function) -> Function:
        # Even without asynchronous dispatch, a call is queued if an input is still being copied.
        jax = importlib.import_module("jax")
        array = type(jax.device_put(np.int8(0)))

        def waited(*arguments: Any) -> Any:
            result = function(*arguments)
            if type(result) is array:
                return result.block_until_ready()
            for leaf in _leaves(result):
                if type(leaf) is array:
                    leaf.block_until_ready()
            return result

        return waited

    @classmethod
    def watch_compiler(cls, began: Function, ended: Function) -> None:
        if began not in _watchers:
            monitoring: Any = importlib.import_module("jax.monitoring")
            if not hasattr(monitoring, "register_scalar_listener"):
                return  # an old release, which does not say when compiling begins
            monitoring.register_scalar_listener(_when_compiling(began))
            monitoring.register_event_duration_secs_listener(_when_compiling(ended))
            _watchers.add(began)

    @classmethod
    def describe_loaded(cls, policies: Message, software: Message) -> None:
        super().describe_loaded(policies, software)
        software["jaxlib"] = sys.modules["jaxlib.version"].__version__

    @classmethod
    def describe_used(cls, policies: Message) -> None:
        policies["xla_threads"] = int(os.environ["PJRT_NPROC"])
        policies["jax_x64"] = bool(sys.modules["jax"].config.jax_enable_x64)

    def describe_declared(self, policies: Message, software: Message) -> None:
        policies["arrays"] = "jax"

    def upload(self, array: NDArray[Any]) -> Any:
        if array.dtype.kind not in "biufc":
            return array
        # A copy, so that the buffer is XLA's own. Asking for the default device would commit it.
        return self.jax.device_put(array, may_alias=False).block_until_ready()

    def overwrite(self, target: Any, source: Any) -> Any:
        return self.upload(self.download(source))

    def shares_memory(self, result: Any, array: Any) -> bool:
        return result is array

    def compiled(self, function: Function) -> Function:
        jitted: Any = None

        def call(*arguments: Any) -> Any:
            nonlocal jitted
            if jitted is None:  # sizes and options are constants, as they are to torch.compile
                fixed = [at for at, each in enumerate(arguments) if isinstance(each, (int, str))]
                jitted = self.jax.jit(function, static_argnums=fixed)
            return jitted(*arguments)

        self._compiled.add(call)
        return call

    def differentiated(self, forward: Function, wrt: Sequence[int]) -> Function:
        def value_and_gradients(*arguments: Any) -> tuple[Any, ...]:
            def of_chosen(*chosen: Any) -> Any:
                given = dict(zip(wrt, chosen))
                return forward(*(given.get(at, each) for at, each in enumerate(arguments[:-1])))

            result, pull_back = self.jax.vjp(of_chosen, *(arguments[index] for index in wrt))
            incoming = arguments[-1]
            if self.is_array(result) and incoming.dtype != result.dtype:
                incoming = incoming.astype(result.dtype)
            return (result, *pull_back(incoming))

        # Outside `jit`, every call would differentiate a compiled function afresh.
        is_compiled = forward in self._compiled or hasattr(forward, "lower")
        return self.compiled(value_and_gradients) if is_compiled else value_and_gradients

    def call_memory(self, function: Function, arguments: tuple[Any, ...]) -> Message:
        function(*arguments)
        return {}  # tracemalloc does not see XLA's allocator, and XLA keeps no count on a CPU


class JaxCuda(Jax):
    """JAX arrays on an NVIDIA card."""

    def __init__(self, device: str, tf32: bool) -> None:
        self._index, self._tf32 = int(device.partition(":")[2] or 0), tf32
        super().__init__()
        self.jax.config.update("jax_default_device", self.device)
        self.jax.config.update("jax_default_matmul_precision", "high" if tf32 else "highest")
        self._last: Any = None
        self.synchronize = self._finish

    def _find_device(self) -> Any:
        try:
            return self.jax.devices("cuda")[self._index]
        except (RuntimeError, IndexError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise UnavailableError(
                f"jax {self.jax.__version__} finds no such GPU ({cause}); it needs its plugin for "
                "the CUDA version that nvidia-smi shows, such as jax[cuda13] or jax[cuda12]"
            ) from None

    def awaited(self, function: Function) -> Function:
        """JAX has no device-wide wait, but a card runs its calls in order."""

        def remembered(*arguments: Any) -> Any:
            self._last = function(*arguments)
            return self._last

        return remembered

    def _finish(self) -> None:
        self.jax.block_until_ready(self._last)
        self._last = None

    def describe_device(self) -> Message:
        return {
            "card": self.device.device_kind,
            "cuda": self.device.client.platform_version.split()[-1],
            "tf32": self._tf32,
            "peak_bytes": int((self.device.memory_stats() or {}).get("peak_bytes_in_use", 0)),
        }


def _leaves(value: Any) -> list[Any]:
    try:
        return sys.modules["jax"].tree_util.tree_leaves(value)  # type: ignore[no-any-return]
    except (TypeError, ValueError):  # a dict whose keys cannot be sorted
        return []


def _when_compiling(tell: Function) -> Function:
    return lambda event, *_, **__: tell() if event.startswith(_COMPILING) else None


FRAMEWORK = Jax
