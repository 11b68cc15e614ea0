"""Times bloomline beside abloom and rbloom, and prints CSV.

Every filter is sized for its keys at 1%. Half of the probes are present. The contenders take turns,
and each figure is the median of the rounds.
"""

import csv
import gc
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from types import FunctionType
from typing import Any

import abloom
import numpy as np
import pyarrow as pa
import rbloom

import bloomline

RATE = 0.01

LIBRARIES: dict[str, Callable[[int], Any]] = {
    "bloomline": lambda keys: bloomline.BloomFilter(keys, RATE),
    "abloom serializable": lambda keys: abloom.BloomFilter(keys, RATE, serializable=True),
    # These two use `hash()`, which a str caches. Their filters cannot be saved.
    "abloom": lambda keys: abloom.BloomFilter(keys, RATE),
    "rbloom": lambda keys: rbloom.Bloom(keys, RATE),
}


@dataclass
class Workload:
    keys: list[Any]
    probes: list[Any]
    absent: list[Any]
    key_column: Any
    probe_column: Any


def workload(kind: str, count: int) -> Workload:
    generator = np.random.default_rng(count)
    numbers = generator.choice(2**48, count + max(count, 500_000), replace=False)
    keys, absent = numbers[:count], numbers[count:]
    probes = generator.permutation(np.concatenate([keys[::2], absent[: count // 2]]))
    if kind == "int":
        return Workload(keys.tolist(), probes.tolist(), absent.tolist(), keys, probes)
    # URLs of about 30 to 70 bytes.
    texts = [
        [f"https://example.com/{'page/' * (number % 8)}{number:x}" for number in part.tolist()]
        for part in (keys, probes, absent)
    ]
    return Workload(texts[0], texts[1], texts[2], pa.array(texts[0]), pa.array(texts[1]))


def own_copy(function: Callable[..., None]) -> Callable[..., None]:
    """The interpreter tunes a loop to the types that it sees, so each library gets its own."""
    return FunctionType(function.__code__.replace(), globals())


def add_each(bloom: Any, keys: list[Any]) -> None:
    for key in keys:
        bloom.add(key)


def probe_each(bloom: Any, keys: list[Any]) -> None:
    for key in keys:
        key in bloom  # noqa: B015


def loops(bloom: Any, keys: Callable[[], Any]) -> dict[str, Callable[[], object]]:
    """The ways to a mask for a library with no batch probe."""
    return {
        "comprehension": lambda: [key in bloom for key in keys()],
        "map": lambda: list(map(bloom.__contains__, keys())),
    }


def calls(library: str, bloom: Any, work: Workload) -> Iterator[tuple[str, str, Callable[[], Any]]]:
    """Yield each operation, with every way that the library offers to do it."""
    yield "add", "loop", partial(own_copy(add_each), bloom, work.keys)
    yield "in", "loop", partial(own_copy(probe_each), bloom, work.probes)
    yield "update list", "update", partial(bloom.update, work.keys)
    if library == "bloomline":
        yield "update column", "update", partial(bloom.update, work.key_column)
        yield "probe list", "contains_many", partial(bloom.contains_many, work.probes)
        yield "probe column", "contains_many", partial(bloom.contains_many, work.probe_column)
        return
    for way, call in loops(bloom, lambda: work.probes).items():
        yield "probe list", way, call
    for name, convert in conversions(work.key_column).items():
        yield "update column", name, partial(lambda keys: bloom.update(keys()), convert)
    for name, convert in conversions(work.probe_column).items():
        for way, call in loops(bloom, convert).items():
            yield "probe column", f"{way} over {name}", call


def conversions(column: Any) -> dict[str, Callable[[], Any]]:
    """The quick ways from a column to Python's objects."""
    if isinstance(column, np.ndarray):
        return {"tolist": column.tolist, "memoryview": lambda: column.data}
    return {"to_pylist": column.to_pylist, "to_numpy": partial(column.to_numpy, False)}


def seconds(call: Callable[[], object], repeats: int, reset: Callable[[], None] | None) -> float:
    total = 0.0
    for _ in range(repeats):
        if reset:
            reset()
        start = time.perf_counter()
        call()
        total += time.perf_counter() - start
    return total / repeats


def measure(kind: str, count: int, rounds: int) -> Iterator[dict[str, object]]:
    work, repeats = workload(kind, count), max(1, 100_000 // count)
    filters = {library: make(count) for library, make in LIBRARIES.items()}
    contenders = {
        (operation, library, way): call
        for library, bloom in filters.items()
        for operation, way, call in calls(library, bloom, work)
    }
    times: dict[tuple[str, str, str], list[float]] = {name: [] for name in contenders}
    for _ in range(rounds):
        # "add" sorts first, and every insert leaves its filter full for the probes.
        for name in sorted(contenders):
            operation, library, _way = name
            reset = filters[library].clear if operation.startswith(("add", "update")) else None
            times[name].append(seconds(contenders[name], repeats, reset) / count * 1e9)

    best: dict[tuple[str, str], tuple[float, str]] = {}
    for (operation, library, way), samples in sorted(times.items()):
        result = statistics.median(samples), way
        best[operation, library] = min(result, best.get((operation, library), result))
    rates = {
        library: sum(map(bloom.__contains__, work.absent)) / len(work.absent)
        for library, bloom in filters.items()
    }
    for (operation, library), (nanoseconds, way) in best.items():
        yield {
            "key": kind,
            "keys": count,
            "operation": operation,
            "library": library,
            "version": version(library.split()[0]),
            "fastest_way": way,
            "ns_per_key": f"{nanoseconds:.2f}",
            "time_over_bloomline": f"{nanoseconds / best[operation, 'bloomline'][0]:.2f}",
            "bytes": size_in_bytes(filters[library]),
            "measured_rate": f"{rates[library]:.5f}",
        }


def size_in_bytes(bloom: Any) -> int:
    if isinstance(bloom, rbloom.Bloom):
        return bloom.size_in_bits // 8
    return int(bloom.byte_count if isinstance(bloom, abloom.BloomFilter) else bloom.size_in_bytes)


def main() -> None:
    gc.disable()
    counts = [int(count) for count in sys.argv[1:]] or [1000, 50_000, 1_000_000]
    rows = [
        row
        for kind in ("int", "str")
        for count in counts
        for row in measure(kind, count, rounds=9 if count < 500_000 else 5)
    ]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
