"""Times WindowFilter and CountingFilter beside BloomFilter, and prints CSV.

The keys and probes are those of `peers`. The filters take turns, and each figure is the best of the
rounds.
"""

import csv
import gc
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from peers import RATE, Workload, add_each, own_copy, probe_each, seconds, workload

from bloomline import BloomFilter, CountingFilter, WindowFilter

# The operation of BloomFilter's that a removal is set against.
INSERT_FOR = {"remove": "add", "remove list": "add_many list", "remove column": "add_many column"}

Call = Callable[[], Any]


def remove_each(bloom: Any, keys: list[Any]) -> None:
    for key in keys:
        bloom.remove(key)


def calls(bloom: Any, work: Workload) -> Iterator[tuple[str, Call, Call | None]]:
    """Yield each operation, and what must come before each run of it."""

    def refill() -> None:
        bloom.clear()
        bloom.update(work.key_column)

    # A window is timed as it runs for ever: full, and dropping keys as others come.
    clear = None if isinstance(bloom, WindowFilter) else bloom.clear
    batches = {"list": (work.keys, work.probes), "column": (work.key_column, work.probe_column)}
    yield "add", partial(own_copy(add_each), bloom, work.keys), clear
    yield "in", partial(own_copy(probe_each), bloom, work.probes), None
    for form, (keys, probes) in batches.items():
        yield f"update {form}", partial(bloom.update, keys), clear
        yield f"add_many {form}", partial(bloom.add_many, keys), clear
        yield f"probe {form}", partial(bloom.contains_many, probes), None
    if isinstance(bloom, CountingFilter):
        yield "remove", partial(remove_each, bloom, work.keys), refill
        for form, (keys, _) in batches.items():
            yield f"remove {form}", partial(bloom.remove_many, keys), refill


def measured_rate(bloom: Any, work: Workload) -> float:
    """A window's rate rises and falls, so it is given as many other keys again, and sampled."""
    bloom.clear()
    bloom.update(work.keys)
    if not isinstance(bloom, WindowFilter):
        return float(sum(bloom.contains_many(work.absent)) / len(work.absent))
    step, hits = len(work.keys) // 10, []
    for start in range(0, len(work.keys), step):
        bloom.update(range(-start - step, -start))
        hits.append(sum(bloom.contains_many(work.absent)))
    return max(hits) / len(work.absent)


def measure(kind: str, count: int, rounds: int) -> Iterator[dict[str, object]]:
    work, repeats = workload(kind, count), max(1, 50_000 // count)
    filters = {
        cls.__name__: cls(count, RATE) for cls in (BloomFilter, WindowFilter, CountingFilter)
    }
    contenders = [(name, *call) for name, bloom in filters.items() for call in calls(bloom, work)]
    best: dict[tuple[str, str], float] = {}
    for name, operation, call, reset in contenders * rounds:
        taken = seconds(call, repeats, reset) / count * 1e9
        best[name, operation] = min(taken, best.get((name, operation), taken))

    rates = {name: measured_rate(bloom, work) for name, bloom in filters.items()}
    for (name, operation), nanoseconds in best.items():
        plain = best["BloomFilter", INSERT_FOR.get(operation, operation)]
        yield {
            "key": kind,
            "keys": count,
            "operation": operation,
            "filter": name,
            "ns_per_key": f"{nanoseconds:.2f}",
            "time_over_plain": f"{nanoseconds / plain:.2f}",
            "bytes": filters[name].size_in_bytes,
            "measured_rate": f"{rates[name]:.5f}",
        }


def main() -> None:
    gc.disable()
    counts = [int(count) for count in sys.argv[1:]] or [1000, 50_000, 1_000_000]
    rows = [
        row
        for kind in ("int", "str")
        for count in counts
        for row in measure(kind, count, rounds=9 if count < 500_000 else 4)
    ]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
