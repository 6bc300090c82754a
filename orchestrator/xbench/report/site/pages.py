"""Renders every page of the site."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from xbench import __version__
from xbench.model.labels import pairs
from xbench.report.charts import labels
from xbench.report.site import sources
from xbench.report.site.case_view import HISTORY_LIMIT, case_view
from xbench.report.site.catalogue import Workload, workloads_of
from xbench.report.site.downloads import Download
from xbench.report.site.manual import manual_html
from xbench.report.site.method_view import figure_text, machine_views
from xbench.report.site.overview import machine_names, overview
from xbench.report.site.stored import Stored
from xbench.report.site.tables import moment
from xbench.report.site.workload_view import case_list, scaling
from xbench.units import plural, size

CARD_LIMIT = 48  # one import can bring thousands of names, which get a list of their own


class Page(NamedTuple):
    path: str
    html: str


class Pages:
    def __init__(self, stored: Stored, title: str) -> None:
        self.stored = stored
        self.names = machine_names(stored.machines)
        self.workloads = workloads_of(stored.comparisons)
        self.environment = _environment()
        self.environment.globals.update(
            site_title=title,
            version=__version__,
            newest=stored.comparisons[-1].measured_at if stored.comparisons else None,
            machine_names=self.names,
            history_limit=HISTORY_LIMIT,
            card_limit=CARD_LIMIT,
        )
        self.sources_done: set[str] = set()

    def all(self, downloads: Sequence[Download]) -> Iterator[Page]:
        counted = [entry for workload in self.workloads for entry in workload.counted]
        data = overview(counted, self.names, self.stored.margins) if counted else None
        yield self._page("index.html", "index", workloads=self.workloads, overview=data)
        others = [workload for workload in self.workloads if workload.tags]
        if len(others) > CARD_LIMIT:
            yield self._page("others.html", "others", others=others)
        machines = machine_views(self.stored, self.names)
        yield self._page("method.html", "method", machines=machines, downloads=downloads)
        for workload in self.workloads:
            yield self._workload(workload)
            yield from self._cases(workload)

    def _workload(self, workload: Workload) -> Page:
        counted, featured = workload.counted, workload.featured
        several = len(counted) > 1
        return self._page(
            workload.path,
            "workload",
            workload=workload,
            overview=overview(counted, self.names, self.stored.margins) if several else None,
            cases=case_list(workload, self.names),
            scaling=scaling(workload.entries, self.names),
            case=case_view(featured, self.stored),
            files=sources.listings(featured.comparison),
        )

    def _cases(self, workload: Workload) -> Iterator[Page]:
        for entry in workload.entries:
            files = sources.listings(entry.comparison)
            path = sources.sources_path(files) if files else None
            view = case_view(entry, self.stored)
            yield self._page(entry.path, "case", workload=workload, case=view, sources_path=path)
            if path and path not in self.sources_done:
                self.sources_done.add(path)
                yield self._page(path, "sources", files=files)

    def _page(self, path: str, template: str, **values: Any) -> Page:
        render = self.environment.get_template(f"{template}.html").render
        return Page(path, render(root="../" * path.count("/"), **values))


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("xbench.report.site"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        counted=plural,
        figure_text=figure_text,
        highlighted=sources.highlighted,
        manual_html=manual_html,
        moment=moment,
        pairs=pairs,
        script_json=lambda value: Markup(labels.script_json(value)),
        size=size,
    )
    return environment
