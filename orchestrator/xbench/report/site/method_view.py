"""The machines, versions and selftests of the method page."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from xbench.model.labels import scalar
from xbench.report.site.stored import Stored
from xbench.report.site.tables import Line, number_text, table


def machine_views(stored: Stored, names: Mapping[str, str]) -> list[dict[str, Any]]:
    versions: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for one in stored.comparisons:
        known = versions[one.machine.machine_id]
        if not one.imported_from and (run := stored.runs.get(one.comparison_id)):
            known["xbench"][run.xbench_version] = None
        for variant in one.variants:
            for name, version in variant.software.items():
                known[name][version] = None
    selftests = {selftest.machine.machine_id: selftest for selftest in stored.selftests}
    own = {one.machine.machine_id for one in stored.comparisons if not one.imported_from}
    own |= selftests.keys()
    return [
        {
            "machine": machine,
            "imported": machine.machine_id not in own,
            "name": names[machine.machine_id],
            "selftest": selftests.get(machine.machine_id),
            "versions": table(
                ("Software", "Versions used"),
                (
                    Line(name, ["; ".join(seen)])
                    for name, seen in sorted(versions[machine.machine_id].items())
                ),
            ),
        }
        for machine in sorted(stored.machines, key=lambda machine: machine.name)
        if machine.machine_id in own or machine.cpu != "unknown"  # many files describe none
    ]


def figure_text(value: object) -> str:
    """One of a selftest's figures, whose label states the unit."""
    if isinstance(value, list | tuple):
        return ", ".join(map(figure_text, value))
    if isinstance(value, float):
        return number_text(value)
    if isinstance(value, bool | int | str):
        return scalar(value)
    return "not measured" if value is None else str(value)
