"""The cells of the window's and the counting filter's tables."""

from collections.abc import Iterator

from data import Row, column, grouped, machine, read, where

Cell = tuple[str, str, str]

PEERS = {"qfilter": "qfilter", "cuckoo": "atomic-cuckoo-filter"}
FILTERS = {"plain": "`BloomFilter`", "window": "`WindowFilter`", "counting": "`CountingFilter`"}


def time(rows: list[Row], name: str, operation: str) -> float | None:
    """A peer's time is that of its fastest shape."""
    named = (
        row
        for row in where(rows, operation=operation)
        if row["filter"] == name or (name in PEERS and row["filter"].startswith(name))
    )
    return min(column(named, "ns_per_key"), default=None)


def by_size() -> Iterator[tuple[str, list[Row]]]:
    for rows in grouped(read("forgetting"), "keys"):
        yield f"{int(rows[0]['keys']):,} keys", rows


def turnover() -> Iterator[Cell]:
    for rows in grouped(read("turnover"), "filter", "target"):
        last, target = rows[-1], float(rows[0]["target"])
        case = f"{FILTERS[last['filter']]}, {target:.1%}"
        yield case, "bits a key", f"{max(column(rows, 'bits_per_key')):.1f}"
        yield case, "last rate, over the target", f"{float(last['measured']) / target:.2f}"
        yield case, "worst rate, over the target", f"{max(column(rows, 'measured')) / target:.2f}"
        yield case, "live keys missed", last["missed"]


def counting() -> Iterator[Cell]:
    for label, name in {"batches": "counting", "one key": "counting-single"}.items():
        for operation in ("insert", "remove", "probe"):
            for size, rows in by_size():
                ours, *peers = (time(rows, each, operation) or 0 for each in (name, *PEERS))
                ratio = min(peers) / ours
                text = f"**{ratio:.2f}**" if round(ratio, 2) < 1 else f"{ratio:.1f}"
                yield f"{label}, {operation}", size, text


def probes() -> Iterator[Cell]:
    for name in ("window", "counting"):
        for size, rows in by_size():
            ours, plain = (time(rows, each, "probe") or 0 for each in (name, "plain"))
            yield FILTERS[name], size, f"{ours / plain:.1f}"


def figures() -> Iterator[Cell]:
    for name, label in (FILTERS | PEERS).items():
        for size, rows in by_size():
            row = next(row for row in rows if row["filter"].startswith(name))
            yield f"{label}, bits a key", size, f"{int(row['bytes']) * 8 / int(row['keys']):.1f}"
            yield f"{label}, measured rate", size, f"{float(row['measured_rate']) * 100:.2g}%"
            for operation in ("insert", "remove", "probe"):
                if nanoseconds := time(rows, name, operation):
                    yield f"{label}, {operation}, ns", size, f"{nanoseconds:.1f}"


def tables() -> dict[str, Iterator[Cell]]:
    return {
        "turnover": turnover(),
        "forgetting-machine": iter([("recorded on", "CPU", machine("forgetting"))]),
        "counting": counting(),
        "forgetting-probes": probes(),
        "forgetting-figures": figures(),
    }
