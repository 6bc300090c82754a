"""Everything the pages need from a database. Samples stay in DuckDB, which summarises them."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import duckdb

from xbench.model.results import Comparison, Machine, Run, Selftest
from xbench.store.database import fetch
from xbench.store.read import runs_by_comparison, select_comparisons
from xbench.store.rows import selftest_from

_SPREADS = """
    SELECT comparison_id, name, slices, quantiles FROM (
        SELECT comparison_id, variant_index, count(*) AS slices,
            quantile_cont(wall_ns / calls, [0.05, 0.25, 0.5, 0.75, 0.95]) AS quantiles
        FROM stored_slices WHERE kept AND calls > 0 AND wall_ns > 0 AND isfinite(wall_ns)
        GROUP BY ALL)
    JOIN stored_variants USING (comparison_id, variant_index)"""


class Spread(NamedTuple):
    """Percentiles of the time per call, in ns, over one variant's kept slices."""

    slices: int
    p5: float
    p25: float
    p50: float
    p75: float
    p95: float


@dataclass(frozen=True)
class Stored:
    comparisons: list[Comparison] = field(default_factory=list)  # oldest first
    runs: dict[str, Run] = field(default_factory=dict)  # by comparison id
    spreads: dict[str, dict[str, Spread]] = field(default_factory=dict)  # by that, then variant
    selftests: list[Selftest] = field(default_factory=list)  # oldest first

    @property
    def machines(self) -> list[Machine]:
        seen = [selftest.machine for selftest in self.selftests]
        seen += [comparison.machine for comparison in self.comparisons]
        return list({machine.machine_id: machine for machine in seen}.values())

    @property
    def margins(self) -> dict[str, float]:
        return {s.machine.machine_id: s.margin for s in self.selftests if s.margin is not None}


def load(connection: duckdb.DuckDBPyConnection) -> Stored:
    spreads: dict[str, dict[str, Spread]] = defaultdict(dict)
    for comparison_id, variant, slices, quantiles in connection.execute(_SPREADS).fetchall():
        spreads[comparison_id][variant] = Spread(slices, *(float(f"{q:.5g}") for q in quantiles))
    selftests = fetch(connection, "SELECT * FROM selftests ORDER BY measured_at")
    return Stored(
        comparisons=sorted(select_comparisons(connection), key=lambda one: one.measured_at),
        runs=runs_by_comparison(connection),
        spreads=spreads,
        selftests=[selftest_from(row) for row in selftests],
    )
