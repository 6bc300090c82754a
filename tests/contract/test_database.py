"""Released views keep their columns, and a released database keeps its values."""

import json
import shutil

import pytest

from contract.kit import HERE, assert_kept, document, golden


@pytest.fixture
def format_1(tmp_path):
    shutil.copyfile(HERE.parent / "store/formats/1.duckdb", tmp_path / "xbench.duckdb")
    return tmp_path


def test_views_only_gain_columns_at_their_end(tmp_path):
    today = {
        view["view"]: tuple(f"{name} {kind}" for name, kind in view["columns"].items())
        for view in document("sql", "--schema", cwd=tmp_path)
    }
    assert_kept("views", "columns", today)


def test_show_prints_a_format_1_run_as_the_release_did(format_1):
    assert_kept("format_1", "show", document("show", "run-1", cwd=format_1))


@pytest.mark.parametrize("view", golden("views")["columns"])
def test_a_view_of_a_format_1_database_keeps_every_value(view, format_1, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    names = [column.split()[0] for column in golden("views")["columns"][view]]
    rows = document("sql", f"FROM {view}", cwd=format_1)
    assert all(list(row)[: len(names)] == names for row in rows)
    values = [[row[name] for name in names] for row in rows]
    assert_kept("format_1", view, sorted(values, key=json.dumps))
