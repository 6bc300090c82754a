"""`--chart FILE`: one Altair chart of a case, a sweep or a suite, saved without the network."""

from __future__ import annotations

import html
import os
import textwrap
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import altair as alt
import vl_convert

from xbench.analysis.caveats import basis_of, care_sentences
from xbench.analysis.ranking import why_not_comparable
from xbench.analysis.scaling import scaling_sweeps
from xbench.analysis.sweeps import Sweep, size_sweeps, thread_sweeps
from xbench.errors import XbenchError
from xbench.files import require_regular
from xbench.messages import printable
from xbench.model.labels import Axes, axes_of, common_ground, title_of
from xbench.model.results import Comparison
from xbench.report.charts import labels, marks, rows
from xbench.report.charts.scales import Row, key_for, position_ruler, value_ruler
from xbench.report.charts.summary import summary_chart
from xbench.report.charts.work_precision import curve_rows, error_ruler, work_precision_chart
from xbench.store.publishing import published

SUFFIXES = (".html", ".svg", ".png", ".pdf")
MAX_PANELS = 24  # of one kind; past this a picture is too large to read

_VEGA_LITE = ".".join(alt.VEGALITE_VERSION.split(".")[:2])
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<div id="chart"></div>
<script>{scripts}</script>
<script>vegaEmbed("#chart", {spec}, {{renderer: "svg", actions: {{editor: false}}}});</script>
</html>
"""


def check_chart_path(path: str | Path) -> None:
    """Refuses a path that `save_chart` could not write, so that no measuring is wasted."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in SUFFIXES:
        raise XbenchError(
            f"Cannot save a chart as '{path}'. End the name in .html, .svg, .png or .pdf."
        )
    require_regular(path, "Name a file for the chart.")
    try:
        if not path.parent.is_dir():
            raise XbenchError(
                f"There is no folder '{path.parent}' for the chart. Make it, or choose another."
            )
        if not os.access(path if path.exists() else path.parent, os.W_OK):
            raise XbenchError(f"You may not write '{path}'. Choose another place for the chart.")
    except OSError as error:
        raise _unwritable(path, error) from error


def save_chart(
    comparisons: Sequence[Comparison], path: str | Path, suite: str | None = None
) -> None:
    """Writes a suite's summary, else `chart_for(comparisons)`, in the suffix's format."""
    check_chart_path(path)
    path = Path(path).expanduser()
    summary = summary_chart(comparisons, suite) if suite else None
    try:
        path.write_bytes(rendered(summary or chart_for(comparisons), path.suffix.lower()))
    except OSError as error:
        raise _unwritable(path, error) from error


def chart_for(comparisons: Sequence[Comparison]) -> alt.VConcatChart:
    """Curves for what was swept, and times and ratios for every other case. Nothing is pooled."""
    if not comparisons:
        raise XbenchError("There is nothing to chart, since no case was measured.")
    comparisons = published(list(comparisons))
    # Three small numbers may be sizes that the user chose, but two make no curve.
    sizes = scaling_sweeps(comparisons) or [s for s in size_sweeps(comparisons) if s.points[2:]]
    threads = thread_sweeps(comparisons)
    on_curves = {id(comparison) for sweep in sizes for _, comparison in sweep.points}
    cases = [comparison for comparison in comparisons if id(comparison) not in on_curves]
    figure = _Figure(comparisons)
    if knobbed := [comparison for comparison in comparisons if curve_rows(comparison)]:
        figure.add_work_precision(knobbed)
    for axis in dict.fromkeys(sweep.axis for sweep in sizes):
        figure.add_sizes([sweep for sweep in sizes if sweep.axis == axis])
    if threads:
        figure.add_threads(threads)
    if cases:
        figure.add_cases(cases)
    return figure.chart()


@cache
def vega_scripts() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script, from the copy inside vl-convert."""
    return vl_convert.javascript_bundle(vl_version=_VEGA_LITE)  # type: ignore[call-arg]


class _Figure:
    """Collects sections, each a column or two of panels that share their axes."""

    def __init__(self, comparisons: Sequence[Comparison]) -> None:
        self.comparisons = comparisons
        self.places = [axes_of(comparison) for comparison in comparisons]
        self.sections: list[Any] = []
        self.datasets: dict[str, list[Row]] = {}
        self.left_out = 0

    def add_cases(self, cases: Sequence[Comparison]) -> None:
        names = self._names([axes_of(case) for case in cases])
        times, ratios = (
            _panels(names, cases, rows.time_rows),
            _panels(names, cases, rows.ratio_rows),
        )
        left = marks.dots(value_ruler(times), "time", labels.time_title(cases))
        right = marks.dots(value_ruler(ratios, [1]), "ratio", _ratio_title(cases))
        pair = (self._facets(left, times, 1), self._facets(right, ratios, 1))
        self.sections.append(alt.hconcat(*(c.resolve_scale(y="independent") for c in pair)))

    def add_sizes(self, sweeps: Sequence[Sweep]) -> None:
        names = self._names([sweep.place for sweep in sweeps])
        times = _panels(names, sweeps, rows.time_curves)
        ratios = _panels(names, sweeps, rows.ratio_curves)
        ruler, key = position_ruler(times), key_for(times)
        x = marks.swept(ruler, printable(sweeps[0].axis), log=ruler.domain[0] > 0)
        firsts = [sweep.points[0][1] for sweep in sweeps]
        left = marks.curves(x, value_ruler(times), key, "time", labels.time_title(firsts))
        right = marks.curves(x, value_ruler(ratios, [1]), key, "ratio", _ratio_title(firsts))
        self.sections.append(
            alt.hconcat(self._facets(left, times, 1), self._facets(right, ratios, 1))
        )

    def add_work_precision(self, cases: Sequence[Comparison]) -> None:
        points = _panels(self._names([axes_of(case) for case in cases]), cases, curve_rows)
        chart = work_precision_chart(error_ruler(points), value_ruler(points), key_for(points))
        if len(cases) == 1:
            chart = chart.properties(width=560, height=340)
        self.sections.append(self._facets(chart, points, 2))

    def add_threads(self, sweeps: Sequence[Sweep]) -> None:
        speedups = _panels(self._names([s.place for s in sweeps]), sweeps, rows.speedup_curves)
        ruler = position_ruler(speedups)
        chart = marks.curves(
            marks.swept(ruler, "threads"),
            value_ruler(speedups, [1, ruler.domain[1] / ruler.domain[0]]),
            key_for(speedups),
            "ratio",
            "speed-up (grey: ideal)",
            ideal=True,
        )
        self.sections.append(self._facets(chart, speedups, 2))

    def chart(self) -> alt.VConcatChart:
        subtitle = [printable(line) for line in self._subtitle() if line]
        chart = alt.VConcatChart(
            vconcat=self.sections,
            title=alt.Title(printable(title_of(self.comparisons)), subtitle=subtitle),
            config=marks.CONFIG,
            padding=16,
        )
        chart.datasets = self.datasets  # set last, or Altair would check each row against a schema
        return chart

    def _names(self, places: Sequence[Axes]) -> list[str]:
        """A heading for each panel: what sets it apart from any other case of the figure."""
        self.left_out += max(0, len(places) - MAX_PANELS)
        varied = {a for p in self.places for a, w in p.items() if self.places[0].get(a) != w}
        varied |= {a for a in self.places[0] if any(a not in p for p in self.places)}
        return [
            printable(" · ".join(words for axis, words in place.items() if axis in varied))
            for place in places[:MAX_PANELS]
        ]

    def _facets(self, chart: alt.LayerChart, data: list[Row], columns: int) -> alt.FacetChart:
        name = f"rows{len(self.datasets)}"
        self.datasets[name] = data
        # Panels go by number, since a repeated case has the same heading but is not the same data.
        header = alt.Header(title=None, labelExpr="slice(datum.value, 3)", labelAnchor="start")
        return alt.FacetChart(
            resolve=alt.Resolve(axis={"x": "independent"}),
            data=alt.NamedData(name),
            facet=alt.Facet("panel:N", header=header),
            spec=chart,
            columns=columns,
        )

    def _subtitle(self) -> list[str]:
        machines = {comparison.machine.cpu for comparison in self.comparisons}
        shared = common_ground(self.places)
        care = " ".join(care_sentences([basis_of(one) for one in self.comparisons]))
        tools = sorted({one.imported_from for one in self.comparisons if one.imported_from})
        absent = dict.fromkeys(
            f"{variant.name} ({reason})"
            for comparison in self.comparisons
            for variant in comparison.variants
            if (reason := why_not_comparable(variant))
        )
        has_intervals = any(v.time_ci or v.ratio_ci for c in self.comparisons for v in c.variants)
        return [
            " · ".join(filter(None, [shared, machines.pop() if len(machines) == 1 else ""])),
            "Means with 95% intervals; lower times are better." if has_intervals else "",
            f"Holds results imported from {' and '.join(tools)}." if tools else "",
            *textwrap.wrap(care, 130),
            textwrap.shorten(f"Not drawn: {', '.join(absent)}", 130) if absent else "",
            f"{self.left_out:,} more panels are in `xbench site`." if self.left_out else "",
        ]


def _panels(
    names: Sequence[str], items: Sequence[Any], make: Callable[..., list[Row]]
) -> list[Row]:
    return [
        row | {"panel": f"{number:03}{name}"}
        for number, (name, item) in enumerate(zip(names, items, strict=False))
        for row in make(item)
    ]


def _ratio_title(comparisons: Sequence[Comparison]) -> str:
    baselines = {comparison.baseline for comparison in comparisons}
    return f"time ÷ {printable(baselines.pop()) if len(baselines) == 1 else 'baseline'}"


def rendered(chart: alt.TopLevelMixin, suffix: str) -> bytes:
    spec = chart.to_dict(validate=False)
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(spec, _VEGA_LITE, allowed_base_urls=[])
    if suffix == ".png":
        return vl_convert.vegalite_to_png(spec, _VEGA_LITE, scale=2, allowed_base_urls=[])
    if suffix == ".svg":
        return vl_convert.vegalite_to_svg(spec, _VEGA_LITE, allowed_base_urls=[]).encode()
    title = html.escape(spec["title"]["text"])
    return _PAGE.format(title=title, scripts=vega_scripts(), spec=labels.script_json(spec)).encode()


def _unwritable(path: Path, error: OSError) -> XbenchError:
    return XbenchError(f"Cannot write the chart '{path}': {error.strerror}. Choose another place.")
