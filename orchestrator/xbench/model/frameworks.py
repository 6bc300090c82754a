"""What is known of each array framework without loading it. The workers have the rest."""

from dataclasses import dataclass
from typing import Literal

from xbench.model.languages import Language

Framework = Literal["native", "torch", "jax"]


@dataclass(frozen=True)
class FrameworkTraits:
    language: Language | None = None  # None: any
    requires: tuple[str, ...] = ()  # packages
    uses_gpu: bool = False
    compiles: bool = False  # a variant may say `compile = true`
    differentiates: bool = False  # a variant may say `gradient = "autograd"`


FRAMEWORKS: dict[Framework, FrameworkTraits] = {
    "native": FrameworkTraits(),
    "torch": FrameworkTraits(
        "python", requires=("torch",), uses_gpu=True, compiles=True, differentiates=True
    ),
    "jax": FrameworkTraits(
        "python", requires=("jax",), uses_gpu=True, compiles=True, differentiates=True
    ),
}
