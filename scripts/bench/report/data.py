"""Reading results/, and picking rows out of it."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

RESULTS = Path(__file__).resolve().parents[3] / "results"

Row = dict[str, str]


def read(name: str) -> list[Row]:
    with (RESULTS / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def where(rows: Iterable[Row], **fields: str) -> list[Row]:
    return [row for row in rows if fields.items() <= row.items()]


def grouped(rows: Iterable[Row], *fields: str) -> list[list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(row[field] for field in fields)].append(row)
    return list(groups.values())


def column(rows: Iterable[Row], name: str) -> list[float]:
    return [float(row[name]) for row in rows]


def fastest(rows: Iterable[Row], operation: str, contender: str) -> Row | None:
    """The best row of "FILTER CALL", or of any build, layout and call of "FILTER"."""
    name, _, call = contender.partition(" ")
    matching = (
        row
        for row in where(rows, operation=operation)
        if row["filter"].removeprefix("native:").partition(":")[0] == name
        and call in ("", row["call"])
    )
    return min(matching, key=lambda row: float(row["ns_per_key"]), default=None)


def size_label(size: str | float) -> str:
    units = ((30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "B"))
    whole = int(size)
    return next(f"{round(whole / (1 << bits))} {unit}" for bits, unit in units if whole >> bits)


def machine(name: str) -> str:
    """The CPU and the back end that a record of speed was made on."""
    cpu = (RESULTS / f"{name}.cpu").read_text().strip()
    return f"{cpu}; {read(name)[0]['best_backend']} back end"


def pattern_excesses(name: str) -> list[float]:
    """A filter's measured rate over its target, for each set of integers."""
    rows = where(read("patterns"), filter=name)
    return [float(row["measured"]) / float(row["target"]) for row in rows]


PATTERN_FILTERS = {
    "blocked": "bloomline",
    "boost": "Boost.Bloom, default hash",
    "sbbf-rs": "sbbf-rs, foldhash",
    "fastbloom": "fastbloom, foldhash",
    "fastbloom-siphash": "fastbloom, SipHash",
}
