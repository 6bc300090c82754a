"""Only regular files are written, and only xbench's own dead drafts are removed."""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import made_up
from xbench.errors import XbenchError
from xbench.files import draft_in
from xbench.report.charts.figure import check_chart_path
from xbench.report.site.build import build_site
from xbench.report.site.folder import publish
from xbench.runtimes.machine import measuring_alone
from xbench.spec.workload.scaffold import write_workload
from xbench.store import database, spool
from xbench.store.export import export
from xbench.store.merge import import_files
from xbench.store.query import sql
from xbench.store.read import load_run

DRAFTER = """
import sys, pathlib
from xbench.files import draft_in
with draft_in(pathlib.Path(sys.argv[1])) as draft:
    (draft / "half").touch()
    print(draft, flush=True)
    sys.stdin.readline()
"""


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    db = tmp_path_factory.mktemp("filled") / "x.duckdb"
    made_up.save(db, made_up.run(), [made_up.comparison()])
    return db


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lock(_):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XBENCH_LOCK", "lock")
        with measuring_alone(print):
            pass


USES = [
    ("res", lambda _: database.prepare(Path("res"))),
    ("res", lambda _: sql(Path("res"), "FROM results")),
    ("res", lambda _: load_run(Path("res"))),
    ("res", lambda db: import_files(Path("res"), [db])),
    ("res", lambda _: build_site(Path("res"), Path("site"))),
    ("res.wal", lambda _: database.prepare(Path("res"))),
    ("res.spool", lambda _: database.prepare(Path("res"))),
    ("a.json", lambda _: import_files(Path("res"), [Path("a.json")])),
    ("a.svg", lambda _: check_chart_path("a.svg")),
    ("out", lambda db: export(db, Path("out"), "csv")),
    ("results.csv", lambda db: export(db, Path(), "csv")),
    ("xbench-export.json", lambda db: export(db, Path(), "csv")),
    ("site", lambda db: build_site(db, Path("site"))),
    ("index.html", lambda db: build_site(db, Path())),
    ("xbench-site.json", lambda db: build_site(db, Path())),
    ("lock", lock),
    ("mine.jl", lambda _: write_workload("mine")),
]


@pytest.mark.parametrize("kind", ["pipe", "socket", "link"])
@pytest.mark.parametrize(("name", "use"), USES)
def test_what_is_not_a_regular_file_is_refused_and_left_alone(filled, name, use, kind):
    if kind == "socket":
        with socket.socket(socket.AF_UNIX) as made:
            made.bind(name)
    else:
        os.mkfifo("behind" if kind == "link" else name)
    if kind == "link":
        Path(name).symlink_to("behind")
    before = {path: path.lstat().st_mode for path in Path().iterdir()}
    with pytest.raises(XbenchError, match=name):
        use(filled)
    assert {path: path.lstat().st_mode for path in Path().iterdir()} == before


def test_a_pipe_in_the_spool_is_not_waited_for(tmp_path):
    made_up.save(db := tmp_path / "res", made_up.run(), [made_up.comparison()])
    database.spool_of(db).mkdir()
    os.mkfifo(database.spool_of(db) / f"{1:020d}-1.json")
    assert len(load_run(db)[1]) == 1


def test_the_users_files_with_names_like_drafts_are_kept(tmp_path):
    names = ["res.new", "res.new.wal", "xbench-site.json.new", ".xbench-draft-notes/a", "b.wal"]
    names += ["res.spool/2026-01.json", "res.spool/1-99999999.part"]
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text("mine")
    made_up.save(tmp_path / "res", made_up.run(), [made_up.comparison()])
    export(tmp_path / "res", tmp_path, "csv")
    with draft_in(tmp_path) as draft:
        publish(draft, tmp_path)
    with pytest.raises(XbenchError, match="in the way"):
        database.prepare(tmp_path / "b")
    assert [Path(name).read_text() for name in names] == ["mine"] * len(names)
    assert not spool.waiting(tmp_path / "res")


@pytest.mark.parametrize("command", ["database", "export", "site"])
def test_a_killed_process_loses_its_draft_and_a_live_one_keeps_it(
    command, filled, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with draft_in(tmp_path) as live:
        with subprocess.Popen([sys.executable, "-c", DRAFTER, tmp_path], **pipes) as child:
            dead = Path(child.stdout.readline().strip())
            child.kill()
        assert (dead / "half").exists()
        {
            "database": lambda: database.prepare(tmp_path / "res"),
            "export": lambda: export(filled, tmp_path, "csv"),
            "site": lambda: build_site(tmp_path / "none", tmp_path / "site"),
        }[command]()
        assert list(tmp_path.rglob(".xbench-draft-*")) == [live]


@pytest.mark.parametrize("name", ["why?", os.fsdecode(b"caf\xe9")], ids=["query", "latin-1"])
def test_a_path_that_duckdb_cannot_use_is_refused_as_a_database_but_imported(
    name, filled, tmp_path
):
    (folder := tmp_path / name).mkdir()
    for db in (folder / "x.duckdb", tmp_path / f"{name}.duckdb"):
        with pytest.raises(XbenchError, match="or is not UTF-8"):
            database.prepare(db)
    assert list(tmp_path.rglob("*")) == [folder]
    (folder / "x.duckdb").write_bytes(filled.read_bytes())
    assert import_files(tmp_path / "res", [folder / "x.duckdb"])[0].new == 1


def test_an_export_takes_a_question_mark_and_explains_latin_1(filled, tmp_path):
    export(filled, tmp_path / "why?", "parquet")
    assert import_files(tmp_path / "res", [tmp_path / "why?"])[0].new == 1
    with pytest.raises(XbenchError, match="not UTF-8"):
        export(filled, tmp_path / os.fsdecode(b"caf\xe9"), "csv")
