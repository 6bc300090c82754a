import math
from collections import Counter

from scripted import case, replicate, sample
from xbench.measure import batch
from xbench.measure.pool import WorkerPool

TIMES_NS = {"python/base": 1e6, "python/close": 1e6, "python/far": 9e6, "python/elsewhere": 5e6}


def test_no_process_is_started_for_a_settled_variant_or_case(monkeypatch):
    started, measured, last = Counter(), Counter(), {}

    def load_all(pool, wanted):
        started.update({variant.name for _, variant in wanted})

    def measure_replicate(state, *_):
        for evidence in state.due:
            name = evidence.variant.name
            swing = math.exp(0.04 * (-1) ** state.replicates) if "close" in name else 1
            evidence.replicates.append(replicate([sample(TIMES_NS[name] * swing)] * 4))
            measured[name] += 1
        state.replicates += 1
        return []

    monkeypatch.setattr(WorkerPool, "load_all", load_all)
    monkeypatch.setattr(batch, "measure_replicate", measure_replicate)
    monkeypatch.setattr(batch, "usable_cores", lambda: list(range(64)))
    cases = [
        case("python/base", "python/close", "python/far", params={"n": 1}),
        case("python/base", "python/elsewhere", params={"n": 2}),
    ]
    batch.measure_batch(cases, lambda record: last.update({record.params["n"]: record}), print)
    assert last[1].replicates == measured["python/close"] > 8
    assert last[2].replicates == 3
    for name in ("python/far", "python/elsewhere"):
        assert started[name] == measured[name] == 3
