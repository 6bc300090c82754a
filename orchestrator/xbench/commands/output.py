"""Where results go: standard output, as text or JSON, and a chart's file."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from xbench.model.results import Comparison


def print_json(document: object) -> None:
    print(json.dumps(document, indent=2))


def print_lines(lines: Iterable[str]) -> None:
    print(*lines, sep="\n")


def check_chart(path: Path | None) -> None:
    """Refuses a path before anything is measured. Altair is slow to load, so only on demand."""
    if path:
        from xbench.report.charts import figure

        figure.check_chart_path(path)


def save_chart(
    comparisons: Sequence[Comparison], path: Path | None, suite: str | None = None
) -> None:
    if path and comparisons:
        from xbench.report.charts import figure

        figure.save_chart(comparisons, path, suite)
