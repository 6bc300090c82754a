"""The options that commands share. Values stay as typed; xbench.spec reads them."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from xbench.spec.options import Options, flag

Db = Annotated[
    Path | None,
    typer.Option(
        "--db", metavar="FILE", help="The database. [default: XBENCH_DB or results/xbench.duckdb]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Chart = Annotated[
    Path | None, typer.Option("--chart", metavar="FILE", help="Save a chart: .html, .svg or .png.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Exit with 1 if there is a finding.")]

_REPEATED = ("params", "inputs", "variants")
# Field of Options → (what its value is called, or None for a switch; help).
_CASE_OPTIONS: dict[str, tuple[str | None, str]] = {
    "params": ("NAME=VALUES", "Set or sweep a parameter: n=1000, n=10,100 or n=10..1e6x10."),
    "inputs": ("NAME=VALUE", "An argument, in order: 'x=uniform(1000)', k=3 or x=data.npy."),
    "preset": ("NAME", "Take parameters from one of the workload's presets."),
    "variants": ("NAME", "Measure this variant; repeat for more."),
    "all_variants": (None, "Also measure the variants that start slowly."),
    "baseline": ("NAME", "The variant that ratios are taken against."),
    "from_python": (None, "Also time each Julia variant as called from Python."),
    "control": (None, "Measure the baseline a second time, to show the noise."),
    "mode": ("LIST", "forward, gradient or task. [default: forward]"),
    "device": ("LIST", "cpu or cuda. [default: cpu]"),
    "dtype": ("LIST", "float16, float32 or float64. [default: the workload's]"),
    "threads": ("LIST", "Threads on each side. [default: 1]"),
    "seed": ("N", "Seed of the inputs. [default: 0]"),
    "warmup": ("RULE", "auto, none, a count of calls, or a time such as 0.5s. [default: auto]"),
    "gc": ("POLICY", "Garbage collection: on, between or off. [default: on]"),
    "allocator": ("POLICY", "fixed or system. [default: fixed]"),
    "julia_host": ("HOST", "auto, juliacall or plain. [default: auto]"),
    "calls": ("N", "Time this many single calls a replicate, for percentiles."),
    "tf32": (None, "Allow TF32 arithmetic on the GPU."),
    "flush_l2": (None, "Flush the GPU's L2 cache between calls."),
    "julia_optimize": ("0-3", "Julia's optimisation level."),
    "julia_cpu_target": ("NAME", "The CPU that Julia compiles for, such as generic."),
    "julia_check_bounds": ("WHEN", "Julia's bounds checks: yes, no or auto."),
    "torch_compile": (None, "Wrap every torch variant in torch.compile."),
    "precision": ("SHARE", "Stop once each ratio is known this closely. [default: 3%]"),
    "tolerance": ("SHARE", "Differences inside this count as the same. [default: 5%]"),
    "budget": ("SECONDS", "Stop a comparison after this long. [default: 60]"),
    "quick": (None, "Take one replicate, for a provisional result."),
    "timeout": ("SECONDS", "The longest that one call may take. [default: 120]"),
    "compile_timeout": ("SECONDS", "The longest for loading and compiling. [default: 600]"),
    "rtol": ("NUMBER", "Relative tolerance of the output check."),
    "atol": ("NUMBER", "Absolute tolerance of the output check."),
    "check": ("FILE:FUNCTION", "Check outputs with a Python f(actual, expected), or 'none'."),
    "output": ("ARG", "The input that the functions write their result into."),
    "python": ("PATH", "The Python to measure in. [default: the active environment]"),
    "julia_project": ("DIR", "The Julia project. [default: the one nearest the file]"),
}

Command = Callable[..., None]


def case_options(*left_out: str) -> Callable[[Command], Command]:
    """Give a command a flag for each field of Options, and pass them to it as `options`."""
    names = [name for name in _CASE_OPTIONS if name not in left_out]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: Any) -> None:
            flags = {name: given.pop(name) for name in names}
            typed = {name: value for name, value in flags.items() if value not in (None, False)}
            command(options=Options(**typed), **given)

        parameters: list[inspect.Parameter] = []
        for own in inspect.signature(command, eval_str=True).parameters.values():
            kept = [own.replace(kind=inspect.Parameter.KEYWORD_ONLY)]
            parameters += map(_parameter, names) if own.name == "options" else kept
        with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_flags

    return decorate


with_case_options = case_options()


def _parameter(name: str) -> inspect.Parameter:
    metavar, text = _CASE_OPTIONS[name]
    value = list[str] | None if name in _REPEATED else str | None
    option = typer.Option(flag(name), metavar=metavar, help=text, show_default=False)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None if metavar else False,
        annotation=Annotated[value if metavar else bool, option],
    )
