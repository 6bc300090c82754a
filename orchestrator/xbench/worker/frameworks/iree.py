"""JAX functions, compiled whole by IREE from their StableHLO and run on its CPU drivers."""

from __future__ import annotations

import hashlib
import importlib
import os
import re
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..channel import Message
from ..loading import UnavailableError, UsageError
from .framework import Framework, Function, compile_cache
from .jax import Jax
from .reach import Reach

_CPUS = {"native": "host", "generic": "generic"}
_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-input-demote-f64-to-f32=false",  # by default it does, and says nothing
)
_SYSTEM_LINKER = "--iree-llvmcpu-link-embedded=false"


class Compiled(NamedTuple):
    module: bytes
    compile_ns: int  # of the run of IREE's compiler that made it, in whichever process
    cached: bool = False


class Staged(NamedTuple):
    """A call's arguments, with the arrays and floats among them already in IREE's buffers."""

    signature: int  # the same for arguments that one module serves
    arguments: tuple[Any, ...]
    buffers: list[Any]


class Iree(Framework):
    """Inputs and `prepare` are JAX's, so that code needs no change; results are IREE's arrays."""

    package = "iree"
    stands_in_for = "jax"
    is_asynchronous = True  # calls do wait, but local-task's threads work in their place
    _threads: ClassVar[int] = 1
    _watchers: ClassVar[tuple[Function, Function]] = (lambda: None, lambda: None)

    def __init__(self) -> None:
        try:
            self.runtime: Any = importlib.import_module("iree.runtime")
            self.version = importlib.import_module("iree.compiler.version").VERSION
        except ModuleNotFoundError:  # the compiler and the runtime are installed apart
            raise UnavailableError("needs iree") from None
        self._jax = Jax()
        self._signatures: list[Any] = []
        self._compiled: Compiled | None = None

    def configure(self, options: Message) -> None:
        self.target = options.get("target", "native")
        self.driver = options.get("driver", "local-task")
        # This holds for the process, from its first device on. A device's URI cannot set it.
        self.runtime.flags.parse_flags(f"--task_topology_group_count={self._threads}")
        self.device = self.runtime.get_device(self.driver)

    @classmethod
    def expect(cls, settings: Message) -> None:
        Iree._threads = settings.get("threads", 1)

    @classmethod
    def set_precision(cls, dtype: str | None, read_arrays: Function) -> None:
        Jax.set_precision(dtype, read_arrays)

    @classmethod
    def hands_off(cls, reach: Reach) -> bool:
        return True  # none of the user's Python runs in a call

    @classmethod
    def watch_compiler(cls, began: Function, ended: Function) -> None:
        Iree._watchers = began, ended

    @classmethod
    def is_array(cls, value: Any) -> bool:
        is_input = "jax" in sys.modules and Jax.is_array(value)
        return is_input or _is_device_array(value)

    @classmethod
    def download(cls, array: Any) -> NDArray[Any]:
        if not _is_device_array(array):
            return Jax.download(array)
        return np.array(array.to_host(), np.float32 if "bfloat" in str(array.dtype) else None)

    @classmethod
    def describe_loaded(cls, policies: Message, software: Message) -> None:
        if "iree.runtime" in sys.modules:
            software["iree"] = importlib.import_module("iree.runtime.version").VERSION

    def describe_declared(self, policies: Message, software: Message) -> None:
        software["iree-compiler"] = self.version
        policies.update(iree_target=self.target, iree_driver=self.driver)
        policies["iree_threads"] = self._worker_threads()
        policies["jax_x64"] = bool(self._jax.jax.config.jax_enable_x64)
        if self._compiled:
            policies["compile_cache"] = "warm" if self._compiled.cached else "cold"

    def _worker_threads(self) -> int:
        """As Linux lists them. Elsewhere, as they were asked for."""
        if sys.platform != "linux":
            return self._threads if self.driver == "local-task" else 0
        names = Path("/proc/self/task").glob("*/comm")
        return sum(name.read_bytes().startswith(b"iree-worker") for name in names)

    def describe_module(self) -> Message:
        if self._compiled is None:
            return {}
        module, compile_ns, _ = self._compiled
        return {"module_compile_ns": compile_ns, "module_bytes": len(module)}

    def upload(self, array: NDArray[Any]) -> Any:
        return self._jax.upload(array)

    def overwrite(self, target: Any, source: Any) -> Any:
        return self.upload(self.download(source))

    def shares_memory(self, result: Any, array: Any) -> bool:
        return result is array

    def compiled(self, function: Function) -> Function:
        return function  # `awaited` compiles every function, with its gradient

    def differentiated(self, forward: Function, wrt: Sequence[int]) -> Function:
        return self._jax.differentiated(forward, wrt)

    def call_memory(self, function: Function, arguments: tuple[Any, ...]) -> Message:
        return self._jax.call_memory(function, arguments)  # nor does tracemalloc see IREE's

    def staged(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        jax = self._jax.jax
        leaves, tree = jax.tree.flatten(arguments)
        buffers, kinds = [], []
        for leaf in leaves:
            if _is_traced(leaf):
                elements = np.asarray(jax.numpy.asarray(leaf))
                buffers.append(self.runtime.asdevicearray(self.device, elements))
                leaf = (type(leaf), elements.shape, elements.dtype)
            kinds.append(leaf)
        if (tree, kinds) not in self._signatures:
            self._signatures.append((tree, kinds))
        return (Staged(self._signatures.index((tree, kinds)), arguments, buffers),)

    def awaited(self, function: Function) -> Function:
        programs: dict[int, Function] = {}
        self._compiled = None

        def call(staged: Staged) -> Any:
            if staged.signature not in programs:
                began, ended = self._watchers
                began()
                try:
                    programs[staged.signature] = self._program(function, staged.arguments)
                finally:
                    ended()
            return programs[staged.signature](staged.buffers)

        return call

    def _program(self, function: Function, arguments: tuple[Any, ...]) -> Function:
        """A function of `Staged.buffers`, which returns once its result is computed."""
        runtime, device = self.runtime, self.device
        exported = export(function, arguments)
        compiled = compile_cached(exported.mlir_module(), self.target)
        self._compiled = self._compiled or compiled
        instance = runtime.VmInstance()
        module = runtime.VmModule.copy_buffer(instance, compiled.module)
        context = runtime.VmContext(instance, [runtime.create_hal_module(instance, device), module])
        main = runtime.FunctionInvoker(context, device, module.lookup_function("main"))
        used, tree = exported.module_kept_var_idx, exported.out_tree
        count = tree.num_leaves

        def run(buffers: list[Any]) -> Any:
            results = main(*[buffers[at] for at in used])
            return tree.unflatten([results] if count == 1 else results or ())

        return run


def _is_device_array(value: Any) -> bool:
    return isinstance(value, getattr(sys.modules.get("iree.runtime"), "DeviceArray", ()))


def _is_traced(leaf: Any) -> bool:
    """Sizes, options and text are constants of the module, as they are under `compile = true`."""
    if isinstance(leaf, np.ndarray):
        return leaf.dtype.kind in "biufc"
    return isinstance(leaf, (float, complex, np.inexact)) or Jax.is_array(leaf)


def export(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The call in StableHLO, as a function of those traced leaves of its arguments that it uses."""
    jax: Any = sys.modules["jax"]
    leaves, tree = jax.tree.flatten(arguments)
    traced = {at: leaf for at, leaf in enumerate(leaves) if _is_traced(leaf)}

    def whole(*given: Any) -> Any:
        placed = dict(zip(traced, given))
        return function(*tree.unflatten([placed.get(at, leaf) for at, leaf in enumerate(leaves)]))

    try:
        return importlib.import_module("jax.export").export(jax.jit(whole))(*traced.values())
    except jax.errors.JAXTypeError as error:  # its later lines speak of `whole`
        cause = str(error).partition("\n")[0]
        error.args = (f"{cause} IREE compiles the whole function, so it must work under jax.jit.",)
        raise


def compile_cached(stablehlo: str, target: str) -> Compiled:
    flags = [*_FLAGS, f"--iree-llvmcpu-target-cpu={_CPUS[target]}"]
    if not (folder := compile_cache()):
        return _compile(stablehlo, flags)
    file = Path(folder, f"iree-{target}-{hashlib.sha256(stablehlo.encode()).hexdigest()}")
    if file.exists():
        compile_ns, module = file.read_bytes().split(b" ", 1)
        return Compiled(module, int(compile_ns), cached=True)
    compiled = _compile(stablehlo, flags)
    with suppress(OSError):  # a full disk only means compiling again
        draft = file.with_suffix(f".{os.getpid()}")
        draft.write_bytes(b"%d %s" % (compiled.compile_ns, compiled.module))
        draft.replace(file)
    return compiled


def _compile(stablehlo: str, flags: list[str]) -> Compiled:
    tools: Any = importlib.import_module("iree.compiler.tools")
    start = time.perf_counter_ns()
    try:
        module = tools.compile_str(stablehlo, input_type="stablehlo", extra_args=flags)
    except tools.CompilerToolError as error:
        if "undefined symbol" in str(error) and _SYSTEM_LINKER not in flags:
            # IREE's own linker has no maths library for float64's exp, log and the like.
            return _compile(stablehlo, [*flags, _SYSTEM_LINKER])
        raise UsageError(_refusal(str(error), _SYSTEM_LINKER in flags)) from None
    return Compiled(module, time.perf_counter_ns() - start)


def _refusal(diagnostics: str, system_linker: bool) -> str:
    instead = 'run it on XLA, with @jax or framework = "jax".'
    if system_linker:
        return (
            f"IREE needs the system's linker for its maths library. Install binutils, or {instead}"
        )
    if called := re.search(r'call_target_name = "(\w+)"', diagnostics):
        cause = f"it calls {called[1]}, which only XLA has"
    else:
        found = re.search(r"error: (.{1,200})", diagnostics)
        cause = found[1] if found else "its compiler crashed"
    return f"IREE cannot compile this function: {cause}. Write that step another way, or {instead}"


FRAMEWORK = Iree
