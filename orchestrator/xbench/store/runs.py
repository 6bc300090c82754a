"""Listing stored runs, and deleting them."""

from __future__ import annotations

from pathlib import Path

import duckdb

from xbench.messages import Say, to_stderr
from xbench.store import database, schema, spool
from xbench.store.read import reading
from xbench.store.rows import Row, to_json
from xbench.store.write import among, delete

_RUNS = """
    SELECT runs.*, coalesce(workloads, []) AS workloads FROM runs LEFT JOIN (
        SELECT run_id, list_sort(list(DISTINCT workload)) AS workloads
        FROM stored_comparisons GROUP BY run_id) USING (run_id)
    ORDER BY started_at, run_id"""


def list_runs(db: Path, say: Say = to_stderr) -> list[Row]:
    """The view `runs`, oldest first, with each run's `workloads`."""
    with reading(db, say) as connection:
        return database.fetch(connection, _RUNS)


def delete_runs(db: Path, run_ids: list[str], say: Say = to_stderr) -> None:
    """All of them or none, with their results and the sources that no other result has."""
    spool.take_in(db, say)  # or a waiting record would bring its run back
    with database.connect(db, write=True) as connection:
        connection.begin()
        delete(connection, schema.COMPARISONS, "comparison_id", _comparisons(connection, run_ids))
        delete(connection, schema.RUNS, "run_id", run_ids)
        connection.execute(
            """DELETE FROM stored_sources s
            WHERE NOT EXISTS (FROM stored_variants v WHERE v.source_sha256 = s.sha256)"""
        )
        connection.commit()


def _comparisons(connection: duckdb.DuckDBPyConnection, run_ids: list[str]) -> list[str]:
    query = f"SELECT comparison_id FROM stored_comparisons WHERE {among('run_id')}"
    return [row[0] for row in connection.execute(query, [to_json(run_ids)]).fetchall()]
