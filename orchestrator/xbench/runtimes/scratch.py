"""A folder for inputs and outputs on their way between processes."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from xbench.errors import XbenchError
from xbench.paths import cache_dir


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """Locked while in use, so that a later run can tell and remove what a killed one left."""
    root = cache_dir() / "scratch"
    with contextlib.ExitStack() as stack:
        try:
            root.mkdir(parents=True, exist_ok=True)
            with FileLock(root.with_suffix(".lock")):
                _sweep(root)
                folder = Path(tempfile.mkdtemp(dir=root))
                stack.enter_context(FileLock(folder / "lock"))
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
        except OSError as error:
            raise no_room(root, error) from None
        yield folder


def no_room(folder: Path, error: OSError) -> XbenchError:
    return XbenchError(
        f"Cannot write to {folder}: {error.strerror}. "
        "Free some space there, or set XBENCH_CACHE to another folder."
    )


def _sweep(root: Path) -> None:
    for folder in root.iterdir():
        with contextlib.suppress(Timeout, OSError), FileLock(folder / "lock", timeout=0):
            shutil.rmtree(folder, ignore_errors=True)
