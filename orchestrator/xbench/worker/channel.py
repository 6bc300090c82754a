"""The protocol's own pair of pipes, which leaves the standard streams to the user's code.

A frame is its length in bytes on one line, then that much JSON.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

Message = dict[str, Any]


class Channel:
    def __init__(self) -> None:
        incoming, outgoing = map(int, os.environ.pop("XBENCH_CHANNEL").split(","))
        os.set_inheritable(incoming, False)
        os.set_inheritable(outgoing, False)
        self._incoming = os.fdopen(incoming, "rb")
        self._outgoing = os.fdopen(outgoing, "wb")

    def __iter__(self) -> Iterator[Message]:
        while header := self._incoming.readline():
            yield json.loads(self._incoming.read(int(header)))

    def send(self, message: Message) -> None:
        body = json.dumps(message).encode()
        self._outgoing.write(b"%d\n%s" % (len(body), body))
        self._outgoing.flush()
