"""`xbench new`: write a workload's files, and say how to measure it."""

import shlex

from xbench.spec.catalogue import builtin_workloads, target_for, workload_files
from xbench.spec.locations import displayed
from xbench.spec.workload.scaffold import write_workload


def new(name: str) -> None:
    files = write_workload(name)
    print(f"Wrote {', '.join(map(displayed, files))}.")
    target = target_for(files[0], workload_files())
    if target in builtin_workloads():
        print(f"In this folder it hides the built-in workload '{target}'.")
    print(f"Measure it with: xbench compare {shlex.quote(target)}")
