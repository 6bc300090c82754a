"""Messages to the user while a command works. They go to standard error."""

import re
import sys
from collections.abc import Callable

Say = Callable[[str], None]

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with escape codes and line breaks spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def to_stderr(message: str) -> None:
    """The usual `Say`. A message may quote the user's text, which must not drive the terminal."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
