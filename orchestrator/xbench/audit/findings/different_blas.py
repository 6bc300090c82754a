"""`different-blas`: the two sides call different BLAS libraries."""

import contextlib
import re
from pathlib import Path

from xbench.analysis.evidence import Evidence
from xbench.audit.context import Context
from xbench.model.results import Finding
from xbench.runtimes.process import Worker

_BLAS_CODE = re.compile(rb" r-xp .*(?:openblas|mkl|blis).*\n(?:.*\n)*?Rss: +(\d+)")


def different_blas(evidence: Evidence, context: Context) -> Finding | None:
    ours, theirs = (side.software.get("blas", "") for side in (evidence, context.baseline))
    both_use_it = evidence.uses_blas and context.baseline.uses_blas and context.case.device == "cpu"
    if not both_use_it or not ours or not theirs or ours.split()[0] == theirs.split()[0]:
        return None
    return Finding(
        "different-blas",
        f"It calls {ours}, while {context.baseline.variant.name} calls {theirs}.",
        "Time spent there compares the two libraries, not the languages.",
        "Give both sides the same BLAS, or name both when you quote the ratio.",
    )


def blas_bytes(worker: Worker) -> int:
    """How much of a BLAS library's code is in memory: a call that uses it pages more in."""
    with contextlib.suppress(OSError):
        mappings = Path(f"/proc/{worker.process.pid}/smaps").read_bytes()
        return sum(map(int, _BLAS_CODE.findall(mappings)))
    return 0
