"""Which of the user's files another machine needs to run a function.

It is loaded here to see which. That misses what only a call loads, and stops at a package that
only the cluster has, so what its parsed code imports and names goes too.
"""

import random
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from xbench.messages import Say
from xbench.model.cases import Case, Variant
from xbench.model.protocol import ListFiles
from xbench.runtimes.files import in_project
from xbench.runtimes.process import Worker, WorkerError
from xbench.runtimes.python import module_files
from xbench.runtimes.registry import runtime_for
from xbench.runtimes.sources import named_by, own_file, saved_code, typed_code
from xbench.spec.locations import is_folder
from xbench.timing.pool import WorkerPool

MAX_NAMED_BYTES = 64 << 20  # a larger file that code merely names is not taken for its own


class NeededFiles:
    def __init__(self, stack: ExitStack, say: Say) -> None:
        """Its processes end with `stack`."""
        pool = WorkerPool(cache(partial(runtime_for, say=say)), random.Random(0))
        self._stack, self._pool = stack, stack.enter_context(pool)
        self._parsers: dict[str, Worker] = {}

    def of(self, case: Case, variant: Variant) -> list[Path]:
        function = variant.function
        code = [*own_file(function), *module_files(function.module or "", variant.python_path)]
        data = [
            path for path in (function.pickled and function.pickled.path, function.data) if path
        ]
        if case.mode != "script":  # a script would do all of its work here
            loaded, opened = self._loaded(replace(case, device="cpu"), variant)
            code += loaded
            data += filter(partial(_may_travel, function.file), opened)
        return [*self.reached_from(code, variant), *data]

    def reached_from(self, code: Iterable[Path], variant: Variant) -> list[Path]:
        """These files, and all that they or the variant's typed code import or name."""
        found, runtime = dict.fromkeys(code), runtime_for(variant.language)
        texts = [*typed_code(variant.function), *saved_code(found)]
        while texts:
            named = named_by(texts, self._parser(variant).request, Path.cwd())
            folders = [*variant.python_path, *filter(is_folder, named)]
            owner = variant.function.file
            imported = [
                each for file, text in texts for each in runtime.imports(file, text, folders)
            ]
            new = [*imported, *filter(partial(_may_travel, owner), named)]
            new = [path for path in dict.fromkeys(new) if path not in found]
            found |= dict.fromkeys(new)
            texts = [*saved_code(path for path in new if path.suffix == variant.traits.suffix)]
        return list(found)

    def _loaded(self, case: Case, variant: Variant) -> tuple[list[Path], list[Path]]:
        """Its code, and what that opened. Loading may fail here, and still work over there."""
        try:
            if pooled := self._pool.start(case, variant):
                for request in pooled.pending:
                    with suppress(WorkerError):
                        pooled.worker.receive(request)
                listed = pooled.worker.request(ListFiles())
                return [*map(Path, listed.code)], [*map(Path, listed.opened)]
        except WorkerError:
            pass
        finally:
            self._pool.stop(variant)
        return [], []

    def _parser(self, variant: Variant) -> Worker:
        if variant.language not in self._parsers:
            self._parsers[variant.language] = self._stack.enter_context(self._pool.parser(variant))
        return self._parsers[variant.language]


def _may_travel(owner: Path | None, file: Path) -> bool:
    is_own = file.is_file() and bool(in_project([file], owner))
    return is_own and file.stat().st_size <= MAX_NAMED_BYTES
