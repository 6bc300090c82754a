"""Databases that are cut short, and waiting records that are damaged."""

import json

import duckdb
import pytest

import made_up
from xbench.commands.history import history
from xbench.errors import XbenchError
from xbench.store import database, spool
from xbench.store.query import sql
from xbench.store.rows import comparison_rows, run_rows


@pytest.mark.parametrize("sizes", [[1], [1, 12, 20]], ids=["small", "larger"])
def test_a_database_is_refused_wherever_it_is_cut(sizes, tmp_path):
    db, cut = tmp_path / "whole.duckdb", tmp_path / "cut.duckdb"
    for size in sizes:
        made_up.save(db, made_up.run(), [made_up.comparison(rounds=200) for _ in range(size)])
    whole = db.read_bytes()
    shares = (0.8, 0.83, 0.87, 0.9, 0.95, 0.98, 0.99, 0.999)
    for length in (*(int(share * len(whole)) for share in shares), len(whole) - 1):
        cut.write_bytes(whole[:length])
        with pytest.raises(XbenchError, match="truncated"):
            database.prepare(cut)
        assert cut.read_bytes() == whole[:length]
    # Whole blocks may be free ones, which DuckDB cuts off too. Then nothing may be lost.
    everything = (
        "SELECT bit_xor(hash(s)) FROM samples s UNION ALL SELECT bit_xor(hash(r)) FROM results r"
    )
    for blocks in (1, 2, 3):
        cut.write_bytes(whole[: -16384 * blocks])
        try:
            database.prepare(cut)
        except XbenchError as error:
            assert "truncated" in str(error)
        else:
            assert sql(cut, everything) == sql(db, everything)


def test_a_database_that_duckdb_itself_shrank_is_accepted(tmp_path):
    db = tmp_path / "x.duckdb"
    made_up.save(db, made_up.run(), [made_up.comparison(rounds=200) for _ in range(20)])
    before = db.stat().st_size
    for change in ("DELETE FROM stored_slices", *["UPDATE stored_runs SET suite = 'a'"] * 4):
        with duckdb.connect(db) as connection:
            connection.execute(change)
        database.prepare(db)
    assert db.stat().st_size < before


def changed(table, **cells):
    def damage(text):
        entry = json.loads(text)
        entry["rows"][table][0].update(cells)
        return json.dumps(entry)

    return damage


@pytest.mark.parametrize(
    ("which", "damage"),
    [
        (0, lambda text: text[:40]),
        (0, lambda _: '{"version": 2, "rows": {}}'),
        (0, lambda _: "[" * 100_000),
        (0, changed("stored_runs", started_at="noon")),
        (1, changed("stored_comparisons", params="3")),
        (1, changed("stored_comparisons", seed="x")),
        (1, changed("stored_comparisons", comparison_id="other")),
        (1, changed("stored_variants", software="null")),
        (1, changed("stored_variants", time_ns="soon")),
    ],
)
def test_history_shows_whatever_a_damaged_record_leaves(which, damage, tmp_path):
    database.prepare(db := tmp_path / "x.duckdb")
    run = made_up.run()
    records = [
        run_rows(run),
        *(comparison_rows(made_up.comparison(), run.run_id, n) for n in (0, 1)),
    ]
    path = [spool.put(db, rows) for rows in records][which]
    path.write_text(damage(path.read_text()))
    assert [len(series["points"]) for series in history(db, "ackley")] == [2 - which] * 2
    assert len(sql(db, "FROM results")) == 2 * (2 - which)
    assert path.with_suffix(".damaged").exists()
