"""Lines of two integers, formatted and written one at a time."""

import os
import tempfile


def forward(n: int) -> bytes:
    # The file has no name, so it ends with the process. Mode "w+" would slow each write.
    with tempfile.TemporaryFile("w", encoding="utf-8") as file:
        for i in range(1, n + 1):
            file.write(f"{i} {i + 1}\n")
        file.flush()
        return os.pread(file.fileno(), file.tell(), 0)
