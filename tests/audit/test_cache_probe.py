"""The probe for a cache by value, on scripted calls."""

from types import SimpleNamespace

import pytest

from xbench.audit.findings import no_work


class Calls:
    """A call is slow just after inputs were drawn, or, with a cache, on inputs that are new."""

    def __init__(self, caches):
        self.caches, self.cold, self.drawn, self.seen = caches, False, {1}, {1}

    def inputs(self, _state, draw):
        self.cold |= draw not in self.drawn
        self.drawn.add(draw)

    def call(self, state, _side, _untimed, draw):
        self.inputs(state, draw)
        slow = self.cold or (self.caches and draw not in self.seen)
        self.cold = False
        self.seen.add(draw)
        return SimpleNamespace(wall_ns=50_000 if slow else 4000, compile_ns=0)


@pytest.mark.parametrize(("caches", "found"), [(False, None), (True, (50_000, 4000))])
def test_cold_caches_after_drawing_are_not_taken_for_a_stored_result(caches, found, monkeypatch):
    calls = Calls(caches)
    monkeypatch.setattr(no_work, "call_again", calls.call)
    side = SimpleNamespace(evidence=SimpleNamespace(time_ns=1600, unseen_and_seen_ns=None))
    no_work.probe_cache(None, side, calls, SimpleNamespace(wall_ns=50_000, compile_ns=0))
    assert side.evidence.unseen_and_seen_ns == found
