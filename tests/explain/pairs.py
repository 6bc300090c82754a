"""The corpus that `xbench explain` is judged on, as pairs and as cases."""

import tomllib
from contextlib import chdir
from dataclasses import dataclass, replace
from pathlib import Path

from xbench.model.cases import Case
from xbench.model.languages import SUFFIXES
from xbench.spec.cases import build_cases
from xbench.spec.options import Options

CORPUS = Path(__file__).resolve().parent / "corpus"


@dataclass(frozen=True)
class Pair:
    """A mistake and its repair or, without a code, two well-written functions."""

    name: str
    targets: list[str]
    inputs: dict[str, str]
    code: str | None = None

    @property
    def files(self) -> list[Path]:
        return [CORPUS / target.partition(":")[0] for target in self.targets]

    @property
    def languages(self) -> set[str]:
        return {SUFFIXES[file.suffix] for file in self.files}

    @property
    def lines(self) -> list[int]:
        """Where in the first target's file the cause may be reported."""
        texts = self.files[0].read_text(encoding="utf-8").splitlines()
        marker = f"# planted: {self.name}"
        return [
            number - (text.strip() == marker)  # fatou moves a comment below a loop's first line
            for number, text in enumerate(texts, 1)
            if text.endswith(marker)
        ]

    def case(self, options: Options) -> Case:
        """Variants are named alike in all pairs, so that a batch shares its processes."""
        with chdir(CORPUS):
            case = build_cases(self.targets, replace(options, inputs=self.inputs))[0]
        first, second = (
            replace(variant, name=f"{variant.language}/{place}")
            for variant, place in zip(case.variants, ("first", "second"), strict=True)
        )
        return replace(
            case, workload=self.name, variants=(first, second), baseline=first.name, reference=first
        )


def read_pairs() -> list[Pair]:
    index = tomllib.loads((CORPUS / "index.toml").read_text(encoding="utf-8"))
    return [Pair(name, **entry) for group in index.values() for name, entry in group.items()]
