"""Carries records from the thread that talks to the cluster to the one that saves them."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable

from xbench.model.results import Comparison

MAX_BYTES = 64 << 20

# Something to say, or a record that is unpacked only when its turn comes.
Item = str | Callable[[], Comparison]


class Inbox:
    """A record replaces an older one of its comparison, so a slow disk costs only drafts."""

    def __init__(self) -> None:
        self._items: OrderedDict[Hashable, tuple[Item, int]] = OrderedDict()
        self._changed = threading.Condition()
        self._bytes, self._closed = 0, False

    @property
    def full(self) -> bool:
        return self._bytes > MAX_BYTES

    def say(self, text: str) -> None:
        self.put(object(), text)

    def put(self, key: Hashable, item: Item, weight: int = 0) -> None:
        with self._changed:
            self._bytes += weight - self._items.get(key, (item, 0))[1]
            self._items[key] = item, weight
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def take(self) -> Item | None:
        """The oldest item. None once it is closed and empty."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or self._closed)
            if not self._items:
                return None
            item, weight = self._items.popitem(last=False)[1]
            self._bytes -= weight
            return item
