"""What is known of each language without running it. Its `Runtime` has the rest."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["julia", "python"]


@dataclass(frozen=True)
class LanguageTraits:
    title: str
    suffix: str
    empty_call_ns: float  # a little over what a call that does nothing takes
    how_to_materialise: str
    how_to_make_less_garbage: str


LANGUAGES: dict[Language, LanguageTraits] = {
    "julia": LanguageTraits(
        title="Julia",
        suffix=".jl",
        empty_call_ns=6.0,
        how_to_materialise="collect or copy",
        how_to_make_less_garbage="Fuse broadcasts, use views, or reuse buffers.",
    ),
    "python": LanguageTraits(
        title="Python",
        suffix=".py",
        empty_call_ns=150.0,
        how_to_materialise="list or .copy()",
        how_to_make_less_garbage="Make fewer container objects, or use arrays.",
    ),
}
