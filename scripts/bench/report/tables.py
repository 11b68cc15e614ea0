"""Markdown tables, with one figure in each cell."""

from collections.abc import Iterable, Iterator

import tpch
import turnover
from contests import CONTESTS, OPERATIONS, SIZES, Ratio
from data import (
    PATTERN_FILTERS,
    Row,
    fastest,
    grouped,
    pattern_excesses,
    read,
    size_label,
    where,
)

# Its row's heading, its column's heading, and its text.
Cell = tuple[str, str, str]


def figure(value: float | str) -> str:
    """Two or three digits, which is all that a timing can bear."""
    number = float(value)
    return f"{number:,.{2 if number < 2 else 1 if number < 20 else 0}f}"


def markdown(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |\n" for cells in (headings, *rows)]
    return lines[0] + "|---" * len(headings) + "|\n" + "".join(lines[1:])


def pivot(cells: Iterable[Cell]) -> str:
    rows: dict[str, dict[str, str]] = {}
    columns: dict[str, None] = {}
    for row, column, text in cells:
        rows.setdefault(row, {})[column] = text
        columns[column] = None
    body = ([row, *(texts.get(column, "") for column in columns)] for row, texts in rows.items())
    return markdown(["", *columns], body)


def summary(ratios: Iterable[Ratio]) -> Iterator[Cell]:
    for ratio in ratios:
        text = figure(ratio.value)
        yield ratio.case, ratio.place, f"**{text}**" if round(ratio.value, 2) < 1 else text


def details(ratios: Iterable[Ratio]) -> str:
    def side(row: Row) -> list[str]:
        time, rate = float(row["ns_per_key"]), float(row["measured_rate"])
        return [f"`{row['filter']}`, {row['call']}", f"{time:.2f}", row["bytes"], f"{rate:.2g}"]

    def line(ratio: Ratio) -> list[str]:
        mark = "**" if round(ratio.value, 2) < (ratio.goal or 1) else ""
        figures = [f"{mark}{ratio.value:.2f}{mark}", f"{ratio.goal:g}" if ratio.goal else ""]
        return [ratio.case, ratio.place, *figures, *side(ratio.ours), *side(ratio.other)]

    each = ["ns", "bytes", "measured rate"]
    headings = ["case", "", "ratio", "goal", "bloomline", *each, "other", *each]
    return markdown(headings, map(line, ratios))


def times(record: str) -> Iterator[Cell]:
    contenders = {"batches": "blocked batch", "one key": "blocked single", "bare read": "bare-read"}
    for label, contender in contenders.items():
        for rows in grouped(read(record), "size"):
            for operation in OPERATIONS:
                row, size = fastest(rows, operation, contender), size_label(rows[0]["size"])
                if row and size in SIZES:
                    yield f"{label}, {operation}", size, figure(row["ns_per_key"])


def headline() -> Iterator[Cell]:
    probes = (cell for cell in times("speed") if cell[0] == "batches, probe")
    yield from (("probe, ns a key", *cell[1:]) for cell in probes)
    wanted = {
        "AVX-512, probe": "probe, over Boost.Bloom",
        "AVX-512, insert": "insert, over Boost.Bloom",
        "sbbf-rs, probe": "probe, over sbbf-rs",
        "fastbloom as it comes, probe": "probe, over fastbloom as it comes",
    }
    ratios = [*CONTESTS["boost"][1](), *CONTESTS["crates"][1]()]
    for case, label in wanted.items():
        for ratio in (ratio for ratio in ratios if ratio.case == case):
            yield label, ratio.place, f"{ratio.value:#.2g}".rstrip(".") + "\N{MULTIPLICATION SIGN}"


def patterns() -> Iterator[Cell]:
    for name, label in PATTERN_FILTERS.items():
        excesses = pattern_excesses(name)
        yield label, "sets", str(len(excesses))
        yield label, "sets over 1.1 times the target", str(sum(each > 1.1 for each in excesses))
        yield label, "worst rate, over the target", figure(max(excesses))


def listed(record: str, headings: tuple[str, ...], **columns: str) -> Iterator[Cell]:
    """Fields of a record as they stand. `columns` gives each one's heading."""
    for row in read(record):
        for field, column in columns.items():
            yield ", ".join(row[heading] for heading in headings), column, figure(row[field])


def growing() -> Iterator[Cell]:
    speeds = {"insert_ns_per_key": "insert, ns", "probe_ns_per_key": "absent probe, ns"}
    yield from listed("growing", ("filter",), **speeds)
    for row in read("growing"):
        yield row["filter"], "MB", figure(int(row["bytes"]) / 1e6)
        yield row["filter"], "measured rate", f"{float(row['measured_rate']):.2%}"


def atomic() -> Iterator[Cell]:
    for ours, peer in grouped(read("atomic"), "size", "threads"):
        ratio = float(peer["ns_per_key"]) / float(ours["ns_per_key"])
        threads = "one thread" if ours["threads"] == "1" else "two threads"
        yield threads, size_label(ours["size"]), figure(ratio)


def compat() -> Iterator[Cell]:
    for row in read("compat"):
        keys = f"{int(row['capacity']):,} {row['key']}s"
        yield f"{row['format']}, over {row['peer']}, {row['operation']}", keys, figure(row["ratio"])


def join() -> Iterator[Cell]:
    for name, label in {"bloomline": "`JoinFilter`", "sbbf": "`Sbbf`"}.items():
        for row in where(read("join"), filter=name):
            case = f"{label}, a table of {int(row['build_rows']):,} rows"
            yield case, f"{row['percent_matching']}% match", figure(row["speedup"])


def command() -> Iterator[Cell]:
    for row in read("cli"):
        yield row["task"], f"over {row['peer']}", figure(row["ratio"])


def command_types() -> Iterator[Cell]:
    for row in read("cli-types"):
        yield row["task"], "seconds", row["seconds"]
        yield row["task"], "baseline, seconds", row["baseline_seconds"]


def command_at_scale() -> Iterator[Cell]:
    for row in read("cli-scale"):
        lines = int(row["lines"])
        case = f"{row['task']}, {lines:,} lines" if lines > 1 else row["task"]
        yield case, "seconds", f"{float(row['seconds']):.3g}"
        yield case, "filter, MiB", figure(row["filter_mib"])
        yield case, "peak memory, MiB", figure(row["peak_mib"])


def dedup() -> Iterator[Cell]:
    rows = read("cli-dedup")
    for row in rows:
        yield row["program"], "seconds", figure(row["seconds"])
        yield row["program"], "peak memory, MiB", figure(row["peak_mib"])
        for field, what in {"seconds": "time", "peak_mib": "memory"}.items():
            ratio = float(row[field]) / float(rows[0][field])
            yield row["program"], f"{what} over `dedup`'s", figure(ratio)


def python(library: str) -> Iterator[Cell]:
    for row in where(read("python"), library=library):
        case, keys = f"{row['operation']}, `{row['key']}`", f"{int(row['keys']):,} keys"
        yield case, keys, figure(row["time_over_bloomline"])


def python_joins() -> Iterator[Cell]:
    for row in sorted(read("python-joins"), key=lambda row: (row["engine"], row["query"])):
        case = f"{row['engine']}, {row['query']}, `{row['key']}`"
        yield case, f"{row['percent_matching']}% match", figure(row["speedup"])


def python_forgetting(name: str) -> Iterator[Cell]:
    for row in where(read("python-forgetting"), filter=name):
        case, keys = f"{row['operation']}, `{row['key']}`", f"{int(row['keys']):,} keys"
        yield case, keys, figure(row["time_over_plain"])


def spark() -> Iterator[Cell]:
    for row in read("python-spark"):
        matching = int(row["small_rows"]) / int(row["large_rows"])
        yield "shuffled bytes saved", f"{matching:.0%} match", f"{float(row['saved']):.0%}"


def through_c(language: str) -> Iterator[Cell]:
    for row in where(read("c"), language=language):
        ratio = float(row["peer_ns_per_key"]) / float(row["ns_per_key"])
        call = f"`{row['call']}`" if language == "c" else row["call"]
        yield call, size_label(row["bytes"]), figure(ratio)


def named_tables() -> dict[str, str]:
    cells = {name: summary(ratios()) for name, (_, ratios) in CONTESTS.items()} | {
        "headline": headline(),
        "times": times("speed"),
        "times-avx2": times("speed-avx2"),
        "patterns": patterns(),
        "files": listed("files", ("operation",), milliseconds="ms"),
        "small": listed("small", ("operation",), nanoseconds="ns"),
        "growing": growing(),
        "atomic": atomic(),
        "compat": compat(),
        "join": join(),
        "tpch": tpch.means(),
        "tpch-headline": tpch.headline(),
        "tpch-queries": tpch.queries(),
        "command": command(),
        "command-types": command_types(),
        "command-at-scale": command_at_scale(),
        "dedup": dedup(),
        "abloom": python("abloom serializable"),
        "abloom-default": python("abloom"),
        "rbloom": python("rbloom"),
        "python-window": python_forgetting("WindowFilter"),
        "python-counting": python_forgetting("CountingFilter"),
        "python-joins": python_joins(),
        "spark": spark(),
        "c": through_c("c"),
        "c++": through_c("c++"),
        "java": through_c("java"),
    }
    return {name: pivot(table) for name, table in (cells | turnover.tables()).items()}
