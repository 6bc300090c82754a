"""Calls the built-in variants without timing them: Python's here, Julia's in one shared process."""

import ast
import atexit
import copy
import functools
import importlib
import inspect
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from xbench.paths import data_root
from xbench.runtimes.julia.install import find_julia
from xbench.spec.cases import build_cases
from xbench.spec.options import Options
from xbench.spec.workload.loader import load_workload
from xbench.worker.frameworks.jax import Jax

ALL_WORKLOADS = sorted(path.stem for path in (data_root() / "workloads").glob("[!_]*.toml"))
MODES = ("forward", "gradient", "task")


def cases_of(workload, **options):
    path = data_root() / "workloads" / f"{workload}.toml"
    cases = build_cases([str(path)], Options(all_variants=True, **options))
    return [case for case in cases if not case.skip_reason]


def case_of(workload, mode="forward", **options):
    (case,) = cases_of(workload, mode=mode, **options)
    return case


def _tags(workload):
    return load_workload(data_root() / "workloads" / f"{workload}.toml").tags


# Functions of dense floats, at either precision and on either device. The rest have text, sparse
# or in-place values, and test_micro.py and test_science.py to themselves, or a knob.
_APART = {"micro", "science", "accuracy"}
WORKLOADS = [name for name in ALL_WORKLOADS if _APART.isdisjoint(_tags(name))]


def each_variant(workload):
    found = variants([workload], ["forward"])
    cases = [pytest.param(each.values[2], marks=each.marks, id=each.id) for each in found]
    return pytest.mark.parametrize("variant", cases)


def variants(workloads, modes=MODES):
    """A pytest parameter for each variant that runs on the CPU, marked with what it needs."""
    found = []
    for workload in workloads:
        for case in cases_of(workload, mode=modes):
            for variant in filter(_is_tested, case.variants):
                packages = variant.requires if variant.language == "julia" else ()
                marks = [pytest.mark.julia_packages(*packages)] if packages else []
                name = f"{workload}-{case.mode}-{variant.name}"
                found.append(pytest.param(workload, case.mode, variant, marks=marks, id=name))
    return found


def _is_tested(variant):
    # torch.compile takes seconds a function, and wraps the very function that python/torch runs.
    # So does IREE, with that of python/jax.
    # torchsort must be compiled against the installed torch, so no lock file can hold it.
    absent = "torchsort" in variant.requires and not importlib.util.find_spec("torchsort")
    return not (variant.torch_compile or variant.framework == "iree" or absent)


def inputs_of(case):
    rng = np.random.default_rng(0)
    inputs = []
    for spec in case.inputs:
        if not spec.fills:
            inputs.append(_make(spec, case, rng))
        elif spec.name == spec.fills[0]:
            inputs.extend(_make(spec, case, rng))
    return inputs


def default_inputs(workload, **params):
    return inputs_of(case_of(workload, params=params))


def _make(spec, case, rng):
    if spec.kind == "literal":
        return spec.value
    if spec.kind == "function":
        make = function_in(spec.maker.file, spec.maker.name)
        known = {"rng": rng, "dtype": case.dtype, **case.params}
        named = inspect.signature(make).parameters
        takes_all = any(slot.kind is slot.VAR_KEYWORD for slot in named.values())
        return make(**{name: known[name] for name in known if takes_all or name in named})
    if spec.kind == "integers":
        return rng.integers(int(spec.low), int(spec.high), spec.shape, endpoint=True)
    if spec.kind == "range":
        values = np.arange(1, spec.shape[0] + 1)
    elif spec.kind == "onehot":
        values = rng.integers(spec.shape[1], size=(spec.shape[0], 1)) == np.arange(spec.shape[1])
    else:
        values = np.asarray(getattr(rng, spec.kind)(spec.low, spec.high, spec.shape))
    return values.astype(case.dtype)[()]


def function_in(file, name):
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    return functools.reduce(getattr, name.split("."), importlib.import_module(file.stem))


def call(variant, inputs, wrt=1, move="identity"):
    """The variant's output as NumPy arrays. Gradients are taken for the first `wrt` inputs."""
    if variant.language == "python":
        return _call_python(variant, inputs, wrt)
    file = variant.function.file
    prepare = lookup(file, variant.prepare) if variant.prepare else "nothing"
    arguments = ", ".join(map(literal, inputs))
    function = lookup(file, variant.function.name)
    return julia(f"invokelatest(call, {function}, {prepare}, {move}, Any[{arguments}])")


def call_in_place(variant, inputs):
    """What it leaves in the arrays among the inputs. JAX returns those that are donated to it."""
    file, name = variant.function.file, variant.function.name
    count = sum(isinstance(value, np.ndarray) for value in inputs)
    if variant.language == "julia":
        run = f"invokelatest({lookup(file, name)}, given...)"
        arguments = ", ".join(map(literal, inputs))
        return julia(f"let given = ({arguments},); {run}; given[1:{count}] end")
    for package in variant.requires:
        pytest.importorskip(package)
    if variant.framework == "jax":
        _set_jax_precision(inputs)
    placed = [_place(copy.copy(value), variant.framework) for value in inputs]
    arguments = function_in(file, variant.prepare)(*placed) if variant.prepare else placed
    returned = function_in(file, name)(*arguments)
    return _to_numpy(returned if variant.framework == "jax" else tuple(arguments[:count]))


def _call_python(variant, inputs, wrt):
    for package in variant.requires:
        pytest.importorskip(package)
    file = variant.function.file
    function = function_in(file, variant.function.name)
    if variant.framework == "jax":
        _set_jax_precision(inputs)
    placed = [_place(value, variant.framework) for value in inputs]
    arguments = function_in(file, variant.prepare)(*placed) if variant.prepare else placed
    if variant.autograd and variant.framework == "jax":
        output = _jax_gradient(function, wrt)(*arguments)
    elif variant.autograd:
        import torch

        leaves = [tensor.requires_grad_() for tensor in arguments[:wrt]]
        result = function(*arguments[:-1])
        incoming = torch.as_tensor(arguments[-1], dtype=result.dtype)
        output = (result, *torch.autograd.grad(result, leaves, incoming))
    else:
        if variant.prepare:  # a second call must not see anything left in kept buffers
            function(*arguments)
        output = function(*arguments)
    for before, after in zip(inputs, placed, strict=True):
        if isinstance(before, np.ndarray):
            assert np.array_equal(before, _to_numpy(after)), "it changed an input"
    return _to_numpy(output)


def _set_jax_precision(inputs):
    """As in a worker, 64-bit mode is off for float32 inputs."""
    narrow = any(getattr(value, "dtype", None) == np.float32 for value in inputs)
    importlib.import_module("jax").config.update("jax_enable_x64", not narrow)


@functools.cache
def _jax_gradient(function, wrt):
    gradient = Jax().differentiated(function, range(wrt))
    return lambda *arguments: gradient(*arguments[:-1], np.asarray(arguments[-1]))


def _place(value, framework):
    if isinstance(value, dict):
        return {name: _place(item, framework) for name, item in value.items()}
    if sparse.issparse(value) and framework == "jax":
        return importlib.import_module("jax.experimental.sparse").BCSR.from_scipy_sparse(value)
    if not isinstance(value, np.ndarray):
        return value.item() if isinstance(value, np.generic) else value
    if framework == "torch":
        torch = pytest.importorskip("torch")
        torch.set_num_threads(1)  # its threads spin for minutes while other tests hold a core
        return torch.from_numpy(value.copy())
    if framework == "jax":
        return importlib.import_module("jax").device_put(value)
    return value.copy()


def _to_numpy(value):
    if isinstance(value, tuple):
        return tuple(map(_to_numpy, value))
    return value.detach().numpy() if hasattr(value, "detach") else np.asarray(value)


def lookup(file, name):
    return f"lookup({literal(str(file))}, {literal(name)})"


def literal(value):
    """A Julia expression for the value."""
    if isinstance(value, dict):
        pairs = (f"{literal(name)} => {literal(item)}" for name, item in value.items())
        return f"Dict{{String,Any}}(Any[{', '.join(pairs)}])"
    if sparse.issparse(value):
        entries = value.tocoo()
        parts = map(literal, (entries.row + 1, entries.col + 1, entries.data, *value.shape))
        return f"SparseArrays.sparse({', '.join(parts)})"
    if isinstance(value, np.generic):
        return f"{value.dtype.name.title()}({value.item()!r})"
    if not isinstance(value, np.ndarray):
        return json.dumps(value).replace("$", r"\$")
    with tempfile.NamedTemporaryFile(dir=_folder().name, delete=False) as file:
        file.write(value.tobytes("F"))
    shape = ", ".join(map(str, value.shape))
    return f"array({literal(file.name)}, {value.dtype.name.title()}, {shape})"


def julia(expression):
    process = _process()
    print(expression, file=process.stdin, flush=True)
    status, _, answer = process.stdout.readline().partition(" ")
    try:
        assert status == "ok", answer.replace(r"\n", "\n") or "Julia ended"
        return _read(ast.literal_eval(answer))
    finally:
        for path in Path(_folder().name).iterdir():
            path.unlink()


def _read(described):
    if not isinstance(described[0], str):
        return tuple(map(_read, described))
    path, dtype, shape = described
    return np.fromfile(path, dtype).reshape(shape, order="F")


@functools.cache
def _folder():
    folder = tempfile.TemporaryDirectory(prefix="xbench-catalogue-")
    atexit.register(folder.cleanup)
    return folder


@functools.cache
def _process():
    install = find_julia(print)
    load_path = os.pathsep.join([*([str(install.project)] if install.project else []), "@stdlib"])
    driver = Path(__file__).with_name("driver.jl")
    process = subprocess.Popen(
        # Two threads, so that the threaded paths run. Nearly all the time here is compiling.
        [install.executable, "--startup-file=no", "--threads=2", "-O0", driver, _folder().name],
        env={**os.environ, "JULIA_LOAD_PATH": load_path, "OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    atexit.register(process.communicate)
    return process


def assert_agrees(actual, expected, dtype, typical=None):
    """Holds shape, precision and every element, to a quarter of xbench's own tolerance."""
    if isinstance(expected, tuple):
        for got, wanted in zip(actual, expected, strict=True):
            assert_agrees(got, wanted, dtype, typical)
        return
    expected = np.asarray(expected, np.float64)
    assert (actual.shape, actual.dtype.name) == (expected.shape, dtype)
    assert np.isfinite(actual).all()
    rtol = {"float32": 5e-5, "float64": 2.5e-11}[dtype]
    typical = typical or np.sqrt(np.mean(expected**2))
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=rtol * typical)
