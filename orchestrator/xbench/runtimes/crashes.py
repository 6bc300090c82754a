"""Words for how a worker ended, from its exit status and what it last printed."""

import re
import signal


def ending(code: int) -> str:
    if code >= 0:
        return f"its process exited with status {code}"
    name = signal.Signals(-code).name if -code in set(signal.Signals) else f"signal {-code}"
    cause = " (often the system, short of memory)" if name == "SIGKILL" else ""
    return f"its process was killed by {name}{cause}"


def last_words(stderr: bytes) -> str:
    text = stderr.decode(errors="replace")
    if place := users_place(text):
        return f" at {place}"
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()]
    return f": {(errors or lines)[-1][:300]}" if lines else ""


_FRAME = re.compile(r'^ +File "(/.+)", line (\d+) in |^\S.* at (/.+\.jl):(\d+)', re.MULTILINE)
_NOT_USERS = re.compile(r"/lib/python3|-packages/|/xbench/worker/|/julia/(src|ext|stdlib|base)/")


def users_place(dump: str) -> str | None:
    """The innermost frame of the user's own in a runtime's stack dump."""
    for match in _FRAME.finditer(dump):
        file, line = match[1] or match[3], match[2] or match[4]
        if not _NOT_USERS.search(file) and "BenchmarkTools" not in file:
            return f"{file}:{line}"
    return None
