"""Set-up's corner of the user cache: one lock, and answers kept until their files change."""

import errno
import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from xbench.errors import XbenchError
from xbench.messages import Say
from xbench.paths import cache_dir

Answer = dict[str, Any]


def julia_cache() -> Path:
    return cache_dir() / "julia"


@contextmanager
def setup_lock(say: Say) -> Iterator[None]:
    """Held for every write. The system releases it however its holder ends."""
    try:
        julia_cache().mkdir(parents=True, exist_ok=True)
        lock = FileLock(julia_cache() / "setup.lock", is_singleton=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            say("Waiting for another xbench to finish setting up Julia")
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    except OSError as error:
        remedy = "Free some space" if error.errno == errno.ENOSPC else "Make it writable"
        raise XbenchError(
            f"Can't write to the cache {cache_dir()}: {error.strerror or error}. "
            f"{remedy}, or name another folder in XBENCH_CACHE."
        ) from error


def stamp(path: Path) -> list[int] | None:
    """Changes when the file is edited, replaced, created or removed."""
    try:
        status = path.stat()
    except OSError:
        return None
    return [status.st_ino, status.st_size, status.st_mtime_ns]


class Memo:
    """One stored answer. It lapses when a file that it watches changes."""

    def __init__(self, kind: str, *key: object) -> None:
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:16]
        self.path = julia_cache() / "answers" / f"{kind}-{digest}.json"

    def read(self) -> Answer | None:
        try:
            stored = json.loads(self.path.read_bytes())
            fresh = all(stamp(Path(name)) == seen for name, seen in stored["watched"].items())
            return dict(stored["answer"]) if fresh else None
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None  # absent or damaged: it is worked out again

    def write(self, answer: Answer, watched: Iterable[Path] = ()) -> None:
        stamps = {str(path): stamp(path) for path in watched}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        partial = self.path.with_name("partial")  # one name will do under the lock
        partial.write_text(json.dumps({"answer": answer, "watched": stamps}))
        partial.replace(self.path)

    def recall(
        self, work: Callable[[], tuple[Answer, Iterable[Path]]], say: Say, *, afresh: bool = False
    ) -> Answer:
        """The stored answer, or else the answer of `work`, which also names the files to watch."""
        if not afresh and (answer := self.read()) is not None:
            return answer
        with setup_lock(say):
            if not afresh and (answer := self.read()) is not None:
                return answer
            answer, watched = work()
            self.write(answer, watched)
            return answer


def depot_key() -> tuple[str | None, ...]:
    """The settings that decide which packages and compiled code Julia sees."""
    return tuple(os.environ.get(name) for name in ("JULIA_DEPOT_PATH", "JULIA_CPU_TARGET", "HOME"))
