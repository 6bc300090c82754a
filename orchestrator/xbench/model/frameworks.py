"""What is known of each array framework without loading it. The workers have the rest."""

from dataclasses import dataclass, field
from typing import Literal

from xbench.model.languages import Language

Framework = Literal["native", "torch", "jax", "iree"]


@dataclass(frozen=True)
class FrameworkTraits:
    language: Language | None = None  # None: any
    requires: tuple[str, ...] = ()  # packages
    uses_gpu: bool = False
    compiles: bool = False  # a variant may say `compile = true`
    differentiates: bool = False  # a variant may say `gradient = "autograd"`
    # The keys of a variant's `options`, and the choices for each.
    options: dict[str, tuple[str, ...]] = field(default_factory=dict)


FRAMEWORKS: dict[Framework, FrameworkTraits] = {
    "native": FrameworkTraits(),
    "torch": FrameworkTraits(
        "python", requires=("torch",), uses_gpu=True, compiles=True, differentiates=True
    ),
    "jax": FrameworkTraits(
        "python", requires=("jax",), uses_gpu=True, compiles=True, differentiates=True
    ),
    "iree": FrameworkTraits(
        "python",
        requires=("jax", "iree"),
        compiles=True,
        differentiates=True,
        options={"target": ("native", "generic"), "driver": ("local-task", "local-sync")},
    ),
}
