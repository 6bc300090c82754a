"""Which folders of a repository an interpreter imports from.

A benchmark file usually imports the package under test. Left alone, the old file would import the
installed package, which is the new code, and no check could ever fail.
"""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

from xbench.errors import XbenchError
from xbench.runtimes.python import default_python

# Runs in the user's interpreter. Prints its path, the packages that setuptools maps for editable
# installs, and the folders that installed projects came from.
_PROBE = """
import json, os, sys
path = sys.path[1:]
del sys.path[0]
from importlib import metadata
from urllib.parse import unquote, urlparse
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        path += map(os.path.dirname, getattr(module, "MAPPING", {}).values())
origins = [json.loads(d.read_text("direct_url.json") or "{}") for d in metadata.distributions()]
projects = [unquote(urlparse(origin["url"]).path) for origin in origins if "dir_info" in origin]
path = [entry for entry in path if not entry.endswith(("site-packages", "dist-packages"))]
print("\\n" + json.dumps([path, projects]))
"""


def import_roots(python: Path | None) -> tuple[Path, ...]:
    """Folders of source that it imports from, or has installed from. None is the default Python."""
    return _probe(python or default_python(), os.environ.get("PYTHONPATH"))


@cache
def _probe(python: Path, _search_path: str | None) -> tuple[Path, ...]:
    try:
        done = subprocess.run(
            [python, "-B", "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=120,
            check=True,
        )
        path, projects = json.loads(done.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise XbenchError(
            f"Can't ask {python} where it imports from ({type(error).__name__}). "
            "Choose a working interpreter with --python."
        ) from error
    roots = [Path(entry).absolute() for entry in path]
    for project in map(Path, projects):
        roots += [project / name for name in ("src", "python", "lib", "")]
    return tuple(root for root in dict.fromkeys(roots) if root.is_dir())
