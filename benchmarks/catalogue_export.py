"""From a database of the suites to a small export that names no path, user or host."""

import getpass
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import duckdb

from xbench.errors import XbenchError
from xbench.messages import to_stderr
from xbench.store import database, schema
from xbench.store.export import export
from xbench.store.runs import list_runs
from xbench.store.subset import Selection, copy_subset
from xbench.units import plural, size

ROOT = Path(__file__).resolve().parent.parent
EXPORT = ROOT / "results" / "catalogue"
MACHINE = "reference"  # in place of the host's name
LIMIT_BYTES = 3_000_000
SLICE_COUNTS = (200, 100, 50, 25)  # of each variant: the most that fit
PATH = re.compile(
    r"""(?:^|(?<=[\s"'`=(\[,:])|(?<=//))~?(?!/dev/)(?:/[\w.@+-]+)*/[\w.@+-]+/([\w.@+-]+)"""
)

_PLACES = re.compile(r" --resume\b| --db(?: |=)(?:'[^']*'|\S+)")
# Names are the catalogue's own, so a host that happens to be called "julia" must not change them.
_PROSE = ("command", "reason", "notes", "summary", "evidence", "message", "figures")


def write_export(db: Path, suites: Sequence[str], folder: Path) -> int:
    """Returns its size in bytes. The folder changes only once the export is known to be fit."""
    with tempfile.TemporaryDirectory() as scratch:
        copy, trial = Path(scratch, "copy.duckdb"), Path(scratch, "export")
        copy_subset(db, copy, Selection(runs=newest_runs(db, suites)))
        with database.connect(copy, write=True) as connection:
            anonymise(connection)
            if found := next(paths_in(connection), None):
                raise XbenchError(f"A source file names a path, in {found}. Edit it, and measure.")
            _warn_of_gaps(connection)
            connection.execute("CREATE TABLE all_slices AS FROM stored_slices WHERE kept")
        for count in SLICE_COUNTS:
            with database.connect(copy, write=True) as connection:
                _thin(connection, count)
            export(copy, trial, "parquet")
            if size_of(trial) < LIMIT_BYTES:
                export(copy, folder, "parquet")
                return size_of(folder)
        raise XbenchError(f"The export takes {size(size_of(trial))}. Measure fewer cases.")


def size_of(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.iterdir())


def newest_runs(db: Path, suites: Sequence[str]) -> list[str]:
    newest = {run["suite"]: run for run in list_runs(db)}
    if unfinished := [s for s in suites if s not in newest or newest[s]["status"] != "done"]:
        raise XbenchError(
            f"{db} has no finished run of {', '.join(unfinished)}. "
            "Run the step `measure`, or leave that out of --suites."
        )
    return [newest[suite]["run_id"] for suite in suites]


def anonymise(connection: duckdb.DuckDBPyConnection) -> None:
    """A path keeps its part within the checkout, or else only its last name."""
    machines = connection.execute("SELECT machine_id, machine_name FROM machines").fetchall()
    if len(machines) > 1:
        raise XbenchError("These runs come from several machines. Measure them all on one.")
    names = {machines[0][1]: MACHINE, getpass.getuser(): "user"}
    private = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)")
    home = re.compile(rf"(?<![\w./]){re.escape(str(Path.home()))}(?![\w.-])")
    for table, column, text in list(_texts(connection)):
        clean = _PLACES.sub("", text).replace(f"{ROOT}/", "")
        clean = PATH.sub(r"\1", home.sub("~", clean))
        clean = private.sub(lambda found: names[found[0]], clean) if column in _PROSE else clean
        if clean != text and table != schema.SOURCES:  # a source must keep to its hash
            update = f'UPDATE {table} SET "{column}" = ? WHERE "{column}"::VARCHAR = ?'
            connection.execute(update, [clean, text])
    for table in (schema.COMPARISONS, schema.SELFTESTS):
        # The id is a digest of the name, and a kernel's release can hold its builder's.
        connection.execute(
            f"""UPDATE {table} SET machine_name = $name, os = split_part(os, ' ', 1),
            machine_id = left(sha256($name || machine_kind), 12)""",
            {"name": MACHINE},
        )


def paths_in(connection: duckdb.DuckDBPyConnection) -> Iterator[str]:
    for table, column, text in _texts(connection):
        yield from (f"{table}.{column}: {found[0]}" for found in PATH.finditer(text))


def _texts(connection: duckdb.DuckDBPyConnection) -> Iterator[tuple[str, str, str]]:
    for table in schema.TABLES:
        for column, kind in schema.column_types(connection, table).items():
            if kind in ("VARCHAR", "JSON"):
                query = f'SELECT DISTINCT "{column}"::VARCHAR FROM {table}'
                texts = [text for (text,) in connection.execute(query).fetchall() if text]
                yield from ((table, column, text) for text in texts)


def _thin(connection: duckdb.DuckDBPyConnection, count: int) -> None:
    """Takes slices at even steps of rank, which keeps each variant's percentiles."""
    connection.execute("DELETE FROM stored_slices")
    connection.execute(
        f"""INSERT INTO stored_slices SELECT * EXCLUDE (rank, total) FROM (
            SELECT *, count(*) OVER variant AS total,
                row_number() OVER (variant ORDER BY wall_ns / calls, position) AS rank
            FROM all_slices WINDOW variant AS (PARTITION BY comparison_id, variant_index))
        WHERE floor(rank * {count} / total + 0.5) > floor((rank - 1) * {count} / total + 0.5)
        ORDER BY comparison_id, variant_index, position"""
    )


def _warn_of_gaps(connection: duckdb.DuckDBPyConnection) -> None:
    absent = connection.execute(
        """SELECT status, variant, count(*), any_value(workload), any_value(reason)
        FROM results WHERE status <> 'ok' GROUP BY ALL ORDER BY ALL"""
    ).fetchall()
    for status, variant, count, workload, reason in absent:
        to_stderr(f"{status}: {variant} in {plural(count, 'case')}, as in {workload}. {reason}")
    query = "SELECT workload FROM comparisons WHERE provisional AND replicates > 0 ORDER BY 1"
    if hasty := [workload for (workload,) in connection.execute(query).fetchall()]:
        to_stderr(
            f"No interval, and so in no summary: {plural(len(hasty), 'case')} of "
            f"{', '.join(dict.fromkeys(hasty))}. Measure again, with a larger --budget if need be."
        )
