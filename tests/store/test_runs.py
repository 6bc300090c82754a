"""Listing and deleting runs, and copying some of them."""

import json
import os
import pty
import subprocess
import sys

import pytest

import made_up
from made_up import comparison, finding, machine, source, variant
from xbench.commands.runs import delete
from xbench.errors import XbenchError
from xbench.store import schema, spool
from xbench.store.read import reading
from xbench.store.rows import comparison_rows
from xbench.store.runs import delete_runs, list_runs
from xbench.store.selftests import save_selftest
from xbench.store.subset import Selection, copy_subset


def tables(db):
    with reading(db) as connection:
        return {
            t: sorted(map(str, connection.execute(f"FROM {t}").fetchall())) for t in schema.TABLES
        }


def ids(db):
    return [run["run_id"] for run in list_runs(db)]


def add_private(db):
    own = variant("julia/private", source=source("private()"), findings=(finding(),))
    one = comparison("private", variants=[variant("python/numpy"), own], machine=machine("home"))
    made_up.save(db, made_up.run("ab2", command="xbench compare private"), [one])


@pytest.fixture
def db(tmp_path):
    path = tmp_path / "x.duckdb"
    made_up.save(path, made_up.run("ab1", suite="small"), [comparison(), comparison("gelu")])
    save_selftest(path, made_up.selftest())
    return path


def test_runs_are_listed_oldest_first(db, xbench):
    add_private(db)
    _, first, second = xbench("runs", "--db", db).stdout.splitlines()
    assert first.split()[0] == "ab1" and first.split()[3:5] == ["done", "2"]
    assert second.endswith("1  compare private")
    listed = json.loads(xbench("runs", "--json", "--db", db).stdout)
    assert [run["workloads"] for run in listed] == [["ackley", "gelu"], ["private"]]


def test_deleting_a_run_leaves_every_table_as_it_was_before_it(db):
    before = tables(db)
    add_private(db)
    spool.put(db, comparison_rows(comparison("waiting"), "ab2", 1))
    delete_runs(db, ["ab2"])
    assert tables(db) == before


def test_without_a_terminal_only_the_flag_confirms(db, xbench):
    add_private(db)
    refused = xbench("delete", "ab2", "--db", db, input="y\n")
    assert (refused.returncode, ids(db)) == (2, ["ab1", "ab2"])
    assert "--yes" in refused.stderr
    done = xbench("delete", "ab2", "ab2", "--yes", "--db", db)
    assert (done.stdout, ids(db)) == ("Deleted 1 run with 1 comparison.\n", ["ab1"])


@pytest.mark.parametrize(("typed", "status", "left"), [(b"\n", 1, ["ab1"]), (b"y\n", 0, [])])
def test_on_a_terminal_it_asks_and_the_default_is_no(db, typed, status, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [sys.executable, "-m", "xbench", "delete", "a", "--db", db]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=60)
    os.close(keyboard), os.close(terminal)
    assert "Delete 1 run with 2 comparisons" in done.stderr
    assert (done.returncode, ids(db)) == (status, left)


@pytest.mark.parametrize("wanted", [["ab1", "nope"], ["ab"], [""]])
def test_one_unknown_or_ambiguous_id_deletes_nothing(db, wanted):
    add_private(db)
    with pytest.raises(XbenchError, match=r"no run|more of the id"):
        delete(db, wanted, confirmed=True)
    assert ids(db) == ["ab1", "ab2"]


@pytest.mark.parametrize(
    "selection",
    [Selection(runs=["ab1"]), Selection(suites=["small"]), Selection(workloads=["ackley", "gelu"])],
    ids=str,
)
def test_a_subset_holds_nothing_of_the_other_results(db, tmp_path, selection):
    before = tables(db)
    add_private(db)
    save_selftest(db, made_up.selftest(machine=machine("home")))
    assert copy_subset(db, tmp_path / "some.duckdb", selection) == 1
    assert tables(tmp_path / "some.duckdb") == before


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (Selection(workloads=["gelu", "akley"]), "Did you mean 'ackley'"),
        (Selection(suites=["' OR true --"]), "Choose from: small"),
        (Selection(workloads=["private"], suites=["small"]), "workload private and suite small"),
    ],
)
def test_a_selection_that_misses_is_refused(db, tmp_path, selection, message):
    add_private(db)
    with pytest.raises(XbenchError, match=message):
        copy_subset(db, tmp_path / "some.duckdb", selection)
