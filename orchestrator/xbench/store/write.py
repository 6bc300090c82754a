"""Putting rows into an open database, in bulk. Callers own the transaction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import duckdb

from xbench.model.results import Slice
from xbench.store import schema
from xbench.store.rows import Row, Rows, to_json

_KEYS = {
    schema.RUNS: "run_id",
    schema.SELFTESTS: "selftest_id",
    schema.COMPARISONS: "comparison_id",
}


def newest_of(entries: Iterable[Rows]) -> Rows:
    """Join entries of one record each, oldest first. A later one replaces the one with its id."""
    newest: dict[tuple[str, str], Rows] = {}
    for entry in entries:
        table = next(table for table in _KEYS if table in entry)
        newest[table, entry[table][0][_KEYS[table]]] = entry
    joined: Rows = defaultdict(list)
    for entry in newest.values():
        for table, rows in entry.items():
            joined[table].extend(rows)
    return joined


def write(connection: duckdb.DuckDBPyConnection, entries: Iterable[Rows]) -> None:
    """Store records, each in place of any that has its id."""
    rows = newest_of(entries)
    for table, key in _KEYS.items():
        delete(connection, table, key, [row[key] for row in rows[table]])
    sources = {row["sha256"]: row for row in rows[schema.SOURCES]}
    for digest in _present(connection, schema.SOURCES, "sha256", list(sources)):
        del sources[digest]
    rows[schema.SOURCES] = list(sources.values())
    for table in schema.TABLES:
        if rows[table] and table != schema.SLICES:
            _insert(connection, table, rows[table])
    if rows[schema.SLICES]:
        _insert_slices(connection, rows[schema.SLICES])
    if rows[schema.COMPARISONS]:
        drop_superseded(connection)
    if any(row.get("origin") is not None for row in rows[schema.VARIANTS]):
        fill_origins(connection)


def fill_origins(connection: duckdb.DuckDBPyConnection) -> None:
    """Format 1 kept no origins. Such a result goes on in the first that its series then has."""
    connection.execute(
        """UPDATE stored_variants v SET origin = first.origin
        FROM stored_comparisons c, (
            SELECT machine_id, series_id, arg_min(origin, measured_at) AS origin
            FROM stored_variants JOIN stored_comparisons USING (comparison_id)
            WHERE origin IS NOT NULL GROUP BY ALL) AS first
        WHERE v.origin IS NULL AND v.comparison_id = c.comparison_id
            AND v.series_id = first.series_id AND c.machine_id = first.machine_id"""
    )


def drop_superseded(connection: duckdb.DuckDBPyConnection) -> list[str]:
    """Drop the incomplete records of cases that a run measured again on that kind of machine."""
    found = connection.execute(
        """SELECT comparison_id FROM stored_comparisons
        QUALIFY NOT complete
            AND position < max(position) OVER (PARTITION BY run_id, case_id, machine_kind)"""
    ).fetchall()
    ids = [row[0] for row in found]
    delete(connection, schema.COMPARISONS, "comparison_id", ids)
    return ids


def among(column: str) -> str:
    """A condition that takes one parameter: a JSON list of texts."""
    return f"""{column} IN (SELECT unnest(from_json(?, '["VARCHAR"]')))"""


def _present(
    connection: duckdb.DuckDBPyConnection, table: str, key: str, ids: Sequence[str]
) -> list[str]:
    if not ids:
        return []
    query = f"SELECT DISTINCT {key} FROM {table} WHERE {among(key)}"
    return [row[0] for row in connection.execute(query, [to_json(ids)]).fetchall()]


def delete(connection: duckdb.DuckDBPyConnection, table: str, key: str, ids: list[str]) -> None:
    # Looking first spares new records a scan of every slice.
    if present := _present(connection, table, key, ids):
        for part in schema.COMPARISON_TABLES if table == schema.COMPARISONS else (table,):
            connection.execute(f"DELETE FROM {part} WHERE {among(key)}", [to_json(present)])


def _insert(connection: duckdb.DuckDBPyConnection, table: str, rows: list[Row]) -> None:
    # One JSON parameter is hundreds of times quicker than executemany, and needs no Arrow.
    types = schema.column_types(connection, table)
    shape = {name: "VARCHAR" if kind == "JSON" else kind for name, kind in types.items()}
    connection.execute(
        f"INSERT INTO {table} SELECT item.* FROM "
        f"(SELECT unnest(from_json_strict(?, '{to_json([shape])}')) AS item)",
        [to_json([{name: row.get(name) for name in types} for row in rows])],
    )


def _insert_slices(connection: duckdb.DuckDBPyConnection, groups: list[Row]) -> None:
    import numpy as np  # slow to import, and a query does not need it

    counts = [len(group["slices"]) for group in groups]
    cells = chain.from_iterable(chain.from_iterable(group["slices"] for group in groups))
    matrix = np.fromiter(cells, np.float64).reshape(-1, len(Slice._fields))
    columns = dict(zip(Slice._fields, np.ascontiguousarray(matrix.T), strict=True))
    columns["owner"] = np.repeat(np.arange(len(groups)), counts)
    columns["variant_index"] = np.repeat([group["variant_index"] for group in groups], counts)
    columns["position"] = np.concatenate([np.arange(count) for count in counts])
    # DuckDB reads NumPy's NaN as NULL.
    times = ", ".join(f"coalesce({n}, 'nan') AS {n}" for n in ("wall_ns", "cpu_ns", "gc_ns"))
    connection.register("new_slices", columns)
    connection.execute(
        f"""INSERT INTO stored_slices BY NAME
        SELECT from_json(?, '["VARCHAR"]')[owner + 1] AS comparison_id,
            * EXCLUDE (owner) REPLACE ({times}) FROM new_slices""",
        [to_json([group["comparison_id"] for group in groups])],
    )
    connection.unregister("new_slices")
