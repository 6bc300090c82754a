"""Reading a text file however an editor or a shell saved it."""

import codecs
import gzip
import zlib
from pathlib import Path

from xbench.errors import XbenchError

LIMIT_BYTES = 256_000_000


def read_text(path: Path) -> str:
    """UTF-8 or UTF-16, gzipped or not."""
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
            content = stream.read(LIMIT_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise XbenchError(f"{path} is truncated or damaged: {error}.") from error
    except OSError as error:
        raise XbenchError(f"Can't read {path}: {error.strerror}.") from error
    if len(content) > LIMIT_BYTES:
        raise XbenchError(f"{path} holds over {LIMIT_BYTES // 10**6} MB of text. Split it.")
    return decode(content)


def decode(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", errors="replace")
