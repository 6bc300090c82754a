"""Measures one batch on a cluster's machine, exactly as a local run does.

It is a process of its own, so that it can be stopped at any moment and shares no interpreter lock
with Dask. It stops when its standard input closes, which happens however its parent ends.
"""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from xbench.cluster.messages import End, Event, Job, Record, pack, unpack
from xbench.cluster.places import Relocation, inside, name_of
from xbench.errors import XbenchError
from xbench.measure.batch import measure_batch
from xbench.model.cases import Case, Variant
from xbench.model.identity import case_id
from xbench.model.results import Comparison
from xbench.runtimes.machine import this_machine


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    channel = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that is printed may reach the channel

    def emit(event: Event) -> None:
        pickle.dump(event, channel)
        channel.flush()

    with suppress(KeyboardInterrupt, BrokenPipeError, EOFError):
        job = unpack(pickle.load(sys.stdin.buffer))
        threading.Thread(target=_stop_with_parent, daemon=True).start()
        try:
            _measure(job, Path(sys.argv[1]), emit)
        except XbenchError as error:
            emit(End("refused", str(error)))
        else:
            emit(End("done"))


def _stop_with_parent() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _measure(job: Job, folder: Path, emit: Callable[[Event], None]) -> None:
    relocation = Relocation(folder, job.callers_root)
    here = inside(folder, name_of(job.callers_folder))
    here.mkdir(parents=True, exist_ok=True)
    os.chdir(here)  # relative paths in the user's code then mean what they do at home
    cases = [_with_interpreters_checked(relocation.moved(case)) for case in job.cases]
    positions = {case_id(case): position for position, case in enumerate(cases)}

    def report(comparison: Comparison) -> None:
        packed = pack(relocation.as_at_home(comparison))
        emit(Record(positions[comparison.case_id], comparison.complete, packed))

    measure_batch(cases, report, emit)


def _with_interpreters_checked(case: Case) -> Case:
    return replace(
        case, variants=tuple(map(_checked, case.variants)), reference=_checked(case.reference)
    )


def _checked(variant: Variant) -> Variant:
    if variant.python is None or os.access(variant.python, os.X_OK):
        return variant
    reason = (
        f"there is no Python at {variant.python} on {this_machine().name}. "
        "Make that environment there, or leave out --python to use the worker's own."
    )
    return replace(variant, python=None, skip_reason=reason)
