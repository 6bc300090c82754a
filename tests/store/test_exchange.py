"""Export, and import of xbench's own files."""

import csv
import json
from dataclasses import replace

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import full_records
import made_up
from xbench.errors import XbenchError
from xbench.store import schema, spool
from xbench.store.export import MANIFEST, export
from xbench.store.merge import import_files
from xbench.store.query import sql
from xbench.store.read import load_run
from xbench.store.recorder import Recorder
from xbench.store.selftests import save_selftest
from xbench.store.spreadsheet import guard, guard_sql, unguard_sql


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    db = tmp_path_factory.mktemp("source") / "source.duckdb"
    made_up.save(db, full_records.run(), [full_records.comparison(), made_up.comparison()])
    save_selftest(db, full_records.selftest())
    return db


def contents(db):
    with duckdb.connect(db, read_only=True) as connection:
        return {t: connection.sql(f"FROM {t} ORDER BY ALL").fetchall() for t in schema.TABLES}


def counts(imported):
    return [(each.new, each.known) for each in imported]


@pytest.mark.parametrize("kind", ["parquet", "csv", "database"])
def test_an_import_is_whole_and_happens_once(source, tmp_path, kind):
    path = source if kind == "database" else tmp_path / "it's [a]*" / "run_id=1"
    if kind != "database":
        assert export(source, path, kind) == 2
    db = tmp_path / "new.duckdb"
    assert counts(import_files(db, [path])) == [(2, 0)]
    assert counts(import_files(db, [path, source]))[-1] == (0, 2)
    assert contents(db) == contents(source)
    assert all(contents(db).values())


def test_naming_the_files_of_an_export_imports_it_once(source, tmp_path, xbench):
    assert xbench("export", "out", "--format", "csv", "--db", source).returncode == 0
    done = xbench("import", *(tmp_path / "out").iterdir())
    assert done.stdout.endswith("(xbench export): 2 new, 0 already there\n")
    assert done.stdout.count("\n") == 1


def test_no_exported_cell_is_a_formula(source, tmp_path):
    export(source, tmp_path, "csv")
    cells = []
    for path in tmp_path.glob("*.csv"):
        with path.open(newline="", encoding="utf-8") as file:
            cells += [cell for row in csv.reader(file) for cell in row]
    assert "'" + full_records.AWKWARD in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(st.text("'=+-@ \t\r\n1.ea", max_size=5), min_size=20))
def test_the_guard_against_formulas_can_always_be_undone(texts):
    query = f"""SELECT {guard_sql("t")} AS g, {unguard_sql("g")} FROM unnest(?) AS given(t)"""
    assert duckdb.execute(query, [texts]).fetchall() == [(guard(text), text) for text in texts]


def test_the_more_complete_record_wins_in_either_order(tmp_path):
    partial = made_up.comparison(replicates=2, complete=False)
    whole = made_up.comparison(comparison_id=partial.comparison_id)
    abandoned = made_up.comparison("other", complete=False)
    resumed = replace(abandoned, comparison_id="again", complete=True)
    early, late, run = tmp_path / "early.duckdb", tmp_path / "late.duckdb", made_up.run()
    made_up.save(early, run, [partial, abandoned])
    finished = made_up.save(late, run, [whole, resumed])
    assert counts(import_files(tmp_path / "a.duckdb", [early, late])) == [(2, 0), (2, 0)]
    assert counts(import_files(tmp_path / "b.duckdb", [late, early])) == [(2, 0), (0, 2)]
    assert contents(tmp_path / "a.duckdb") == contents(tmp_path / "b.duckdb") == contents(late)
    assert load_run(tmp_path / "a.duckdb", None) == (finished, [whole, resumed])


def test_results_that_wait_beside_another_database_come_too_and_stay_there(tmp_path):
    other, comparison = tmp_path / "other.duckdb", made_up.comparison()
    with Recorder(other, made_up.run(), print) as saving:
        saving.add(comparison)
        import_files(tmp_path / "x.duckdb", [other])
        assert len(spool.waiting(other)) == 2
    assert load_run(tmp_path / "x.duckdb", None)[1] == [comparison]


def cut(path, keep):
    path.write_bytes(path.read_bytes()[:keep])


def drop_last_row(path):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))


def from_the_future(path):
    path.write_text(json.dumps(json.loads(path.read_text()) | {"version": 99}))


@pytest.mark.parametrize(
    ("kind", "name", "damage", "message"),
    [
        ("parquet", "stored_slices.parquet", lambda path: cut(path, -50), "truncated"),
        ("csv", "stored_slices.csv", lambda path: cut(path, -3), "truncated"),
        ("csv", "stored_slices.csv", drop_last_row, "41 rows, not 42"),
        ("csv", "stored_runs.csv", lambda path: cut(path, 0), "truncated"),
        ("csv", "stored_runs.csv", lambda path: path.unlink(), "missing"),
        ("csv", MANIFEST, lambda path: cut(path, 20), "truncated"),
        ("csv", MANIFEST, from_the_future, "newer xbench"),
        ("csv", MANIFEST, lambda path: path.unlink(), "not from `xbench export`"),
    ],
)
def test_a_damaged_export_changes_nothing(source, tmp_path, kind, name, damage, message):
    export(source, tmp_path / "out", kind)
    damage(tmp_path / "out" / name)
    with pytest.raises(XbenchError, match=message):
        import_files(tmp_path / "x.duckdb", [source, tmp_path / "out"])
    assert not (tmp_path / "x.duckdb").exists()


@pytest.mark.parametrize("share", [0.01, 0.5, 0.8])
def test_a_truncated_database_changes_nothing(source, tmp_path, share):
    db, broken = tmp_path / "x.duckdb", tmp_path / "broken.duckdb"
    made_up.save(db, made_up.run(), [made_up.comparison()])
    broken.write_bytes(source.read_bytes()[: int(source.stat().st_size * share)])
    before = contents(db)
    with pytest.raises(XbenchError, match=r"broken\.duckdb"):
        import_files(db, [broken])
    assert contents(db) == before


def test_a_database_is_not_imported_into_itself(source):
    with pytest.raises(XbenchError, match="being imported into"):
        import_files(source, [source])


def test_an_export_replaces_an_earlier_export_and_nothing_else(source, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    export(source, tmp_path, "csv")
    export(source, tmp_path, "parquet")
    assert {path.suffix for path in tmp_path.iterdir()} == {".txt", ".parquet", ".json"}
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(XbenchError, match="not from an export"):
        export(source, tmp_path, "csv")
    with pytest.raises(XbenchError, match="is a folder of several files"):
        export(source, tmp_path / "one.csv", "csv")
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_an_empty_database_can_be_exported_and_imported(tmp_path):
    made_up.save(tmp_path / "a.duckdb", made_up.run(), [])
    export(tmp_path / "a.duckdb", tmp_path / "out", "csv")
    import_files(tmp_path / "b.duckdb", [tmp_path / "out"])
    assert len(sql(tmp_path / "b.duckdb", "FROM runs")) == 1
