"""Records as a pandas DataFrame."""

import importlib.util
import sys
from collections.abc import Sequence
from typing import Any

import duckdb

from xbench.errors import XbenchError
from xbench.model.results import Comparison, Run
from xbench.store import database, schema
from xbench.store.rows import comparison_rows, run_rows
from xbench.store.write import write

_IN_ORDER = """SELECT results.* FROM results JOIN stored_comparisons c USING (comparison_id)
    JOIN stored_variants v ON v.comparison_id = c.comparison_id AND v.name = results.variant
    ORDER BY c.position, v.variant_index"""


def results_frame(run: Run, comparisons: Sequence[Comparison]) -> Any:
    """The view `results` of these records alone, whatever has become of their database."""
    if importlib.util.find_spec("pandas") is None:
        raise XbenchError(
            f"to_pandas() needs pandas. Install it with `{sys.executable} -m pip install pandas`, "
            "or use to_dict()."
        )
    rows = [comparison_rows(each, run.run_id, at) for at, each in enumerate(comparisons)]
    with duckdb.connect(config=database.OFFLINE) as connection:
        schema.migrate(connection, 0)
        write(connection, [run_rows(run), *rows])
        return connection.sql(_IN_ORDER).df()
