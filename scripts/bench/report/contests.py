"""Which timing is set against which, and the ratio that bloomline aims for in each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from data import Row, fastest, grouped, read, size_label, where

OPERATIONS = ("insert", "probe")
SIZES = ("20 KiB", "500 KiB", "10 MiB", "250 MiB")

# A goal for inserts and one for probes, by the size of the filter.
Goals = dict[str, tuple[float, float]]


@dataclass
class Ratio:
    """One cell. `case` and `place` are its row and column in a summary."""

    case: str
    place: str
    ours: Row
    other: Row
    goal: float | None

    @property
    def value(self) -> float:
        return float(self.other["ns_per_key"]) / float(self.ours["ns_per_key"])


def by_cache(inside: tuple[float, float], outside: tuple[float, float]) -> Goals:
    """10 MiB has no goal, since it is in the last cache of some CPUs and not of others."""
    return {"20 KiB": inside, "500 KiB": inside, "100 MiB": outside, "250 MiB": outside}


SINGLE_GOALS = by_cache((0.95, 0.85), (1.1, 1))


def both(
    rows: list[Row], ours: str, other: str, goals: tuple[float, float] | None
) -> Iterator[tuple[str, Row, Row, float | None]]:
    for operation, goal in zip(OPERATIONS, goals or (None, None), strict=True):
        mine, theirs = fastest(rows, operation, ours), fastest(rows, operation, other)
        if mine and theirs:
            yield operation, mine, theirs, goal


def by_size(record: str, *contests: tuple[str, str, str, Goals]) -> Iterator[Ratio]:
    """A contest is its label, our contender, the other one, and its goals."""
    for label, ours, other, goals in contests:
        for rows in grouped(read(record), "size"):
            if (size := size_label(rows[0]["size"])) in SIZES:
                for operation, mine, theirs, goal in both(rows, ours, other, goals.get(size)):
                    yield Ratio(f"{label}, {operation}", size, mine, theirs, goal)


def boost() -> Iterator[Ratio]:
    avx512 = dict(zip(SIZES, [(2.2, 3), (2, 2.3), (1.5, 2), (1.35, 1.4)], strict=True))
    return by_size(
        "speed",
        ("AVX-512", "blocked batch", "boost", avx512),
        ("AVX-512 without VBMI", "blocked-avx512bw batch", "boost", {}),
    )


def avx2() -> Iterator[Ratio]:
    batches = dict(zip(SIZES, [(1.4, 1.4), (1.3, 1.3), (1.2, 1.4), (1.3, 1.3)], strict=True))
    return by_size(
        "speed-avx2",
        ("batches, over Boost.Bloom", "blocked batch", "boost", batches),
        ("batches, over sbbf-rs", "blocked batch", "sbbf-rs", {}),
        ("one key, over Boost.Bloom", "blocked single", "boost single", {}),
        ("one key, over sbbf-rs", "blocked single", "sbbf-rs", SINGLE_GOALS),
    )


def crates() -> Iterator[Ratio]:
    others = {
        "sbbf-rs": "sbbf-rs",
        "fastbloom with foldhash": "fastbloom",
        "fastbloom as it comes": "fastbloom-siphash",
        "`parquet`'s `Sbbf`": "parquet",
        "`ClassicFilter`": "classic batch",
    }
    for label, other in others.items():
        yield from by_size("speed", (label, "blocked batch", other, {}))
    portable = "sbbf-rs, from the portable back end"
    yield from by_size("speed", (portable, "blocked-portable batch", "sbbf-rs", {}))


def calls() -> Iterator[Ratio]:
    short = by_cache((1, 1), (1.5, 1.5))
    kinds: list[tuple[str, str, Goals]] = [
        ("one key", "single", SINGLE_GOALS),
        ("one key, with its answer read", "answered", {}),
        ("`inserter()`", "inserter", by_cache((1.4, 1.4), (4, 4))),
        ("batches of 1", "batch1", {}),
        *((f"batches of {keys}", f"batch{keys}", short) for keys in (8, 16, 32)),
        ("batches of 100", "batch100", {}),
    ]
    for label, call, goals in kinds:
        yield from by_size("speed-calls", (label, f"blocked {call}", "sbbf-rs", goals))


def single_calls() -> Iterator[Ratio]:
    others = {"Boost.Bloom": "boost single", "fastbloom as it comes": "fastbloom-siphash"}
    for label, other in others.items():
        yield from by_size("speed", (label, "blocked single", other, {}))


def classic() -> Iterator[Ratio]:
    return by_size(
        "speed",
        ("one key", "classic single", "fastbloom", dict.fromkeys(SIZES, (0.8, 0.8))),
        ("batches", "classic batch", "fastbloom", dict.fromkeys(SIZES, (1, 1))),
    )


def text(ours: str, goals: Goals) -> Iterator[Ratio]:
    types = {"String": "`String`", "str": "`&str`", "uuid": "`[u8; 16]`"}
    for rows in grouped(read("speed-text"), "keys", "lengths", "place", "pass", "size"):
        first = rows[0]
        keys = (
            "cached" if first["place"] == "cached" else f"{int(first['pass']):,} {first['place']}"
        )
        case = f"{types[first['keys']]}, {first['lengths'].replace('-', ' to ')} bytes, {keys}"
        place = "in cache" if int(first["size"]) < 1 << 20 else "out of cache"
        wanted = goals.get(size_label(first["size"]))
        for operation, mine, theirs, goal in both(rows, ours, "sbbf-rs", wanted):
            yield Ratio(case, f"{operation}, filter {place}", mine, theirs, goal)


def arrow_rows(row: Row) -> list[Row]:
    """A row of the Arrow record, in the shape of the core's."""
    sides = [
        ("arrow", "", "bytes", "rate"),
        ("parquet", "sbbf_", "sbbf_bytes", "sbbf_rate"),
        ("sbbf-rs", "sbbf_rs_", "sbbf_bytes", "sbbf_rs_rate"),
    ]
    best_check = min(row["sbbf_check_ns"], row["sbbf_check_hashes_ns"], key=float)
    times = row | {"sbbf_probe_ns": best_check}
    return [
        {"filter": name, "call": "column", "operation": operation, "ns_per_key": time}
        | {"size": row["sbbf_bytes"], "bytes": row[size], "measured_rate": row[rate]}
        for name, prefix, size, rate in sides
        for operation in OPERATIONS
        if (time := times.get(f"{prefix}{operation}_ns"))
    ]


def arrow(other: str) -> Iterator[Ratio]:
    for row in read("arrow"):
        size, name = size_label(row["sbbf_bytes"]), row["column"]
        wanted: tuple[float, float] | None = None
        if other == "sbbf-rs":
            wanted = (2, 2) if "KiB" in size else (3.5, 3.5)
        elif name.startswith(("float", "decimal")):
            wanted = (1, 1)
        for operation, mine, theirs, goal in both(arrow_rows(row), "arrow", other, wanted):
            yield Ratio(name, f"{operation}, {size}", mine, theirs, goal)


def threads() -> Iterator[Ratio]:
    for rows in grouped(read("speed-threads"), "pass"):
        keys = int(rows[0]["pass"])
        for operation, mine, theirs, goal in both(
            rows, "blocked parallel", "blocked batch", (1, 1)
        ):
            yield Ratio(f"{operation}, over one thread", f"{keys:,} keys", mine, theirs, goal)
        goals = (0.9, 0.9) if keys >= 1_000_000 else None
        for _, mine, theirs, goal in both(rows, "blocked parallel", "blocked independent", goals):
            yield Ratio(
                "insert, over two independent filters", f"{keys:,} keys", mine, theirs, goal
            )


def other_cases() -> Iterator[Ratio]:
    usual = where(read("speed"), size="512000")[0]
    labels: dict[str, Callable[[str], str]] = {
        "keys": lambda keys: f"`{keys}` keys",
        "rate": lambda rate: f"a rate of {float(rate):g}",
        "hit_percent": lambda hits: f"{hits}% of probes present",
        "size": lambda size: f"a filter of {size_label(size)}",
    }
    others = {"sbbf-rs": "sbbf-rs", "fastbloom": "fastbloom", "Boost": "boost"}
    for rows in grouped(read("speed-cases"), *labels):
        changed = next(field for field in labels if rows[0][field] != usual[field])
        for label, other in (others | {"a bare read": "bare-read"}).items():
            for operation, mine, theirs, _ in both(rows, "blocked batch", other, None):
                case = labels[changed](rows[0][changed])
                yield Ratio(case, f"{operation}, {label}", mine, theirs, None)


CONTESTS: dict[str, tuple[str, Callable[[], Iterable[Ratio]]]] = {
    "boost": ("Batches of `u64`, over Boost.Bloom", boost),
    "crates": ("Batches of `u64`, over the Rust filters", crates),
    "calls": ("Single `u64` keys and short batches, over sbbf-rs", calls),
    "single-calls": ("Single `u64` keys, over other peers", single_calls),
    "avx2": ("`u64` keys on a CPU with AVX2 alone", avx2),
    "text-batches": (
        "Batches of text, over sbbf-rs",
        lambda: text("blocked batch", by_cache((2, 2), (3.5, 3.5))),
    ),
    "text-single": (
        "Single text keys, over sbbf-rs",
        lambda: text("blocked single", by_cache((1, 1), (1, 1))),
    ),
    "text-avx2": (
        "Batches of text with AVX2 forced, over sbbf-rs",
        lambda: text("blocked-avx2 batch", {}),
    ),
    "arrow-text": ("Arrow text, over sbbf-rs", lambda: arrow("sbbf-rs")),
    "arrow": ("Arrow columns, over `Sbbf`", lambda: arrow("parquet")),
    "threads": ("Two threads", threads),
    "classic": ("`ClassicFilter`, over fastbloom", classic),
    "other-cases": ("Other rates, sizes and keys", other_cases),
}
