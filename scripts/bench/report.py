"""Draws the core's plots, and writes its table of ratios, from the CSV files in results/."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

RESULTS = Path(__file__).resolve().parents[2] / "results"
LAYOUTS = {"blocked": "#d1495b", "compact": "#edae49", "classic": "#00798c"}
RUST_PEERS = ("sbbf-rs", "fastbloom", "parquet")
CASE = ("keys", "size", "rate", "hit_percent", "batch")

Row = dict[str, str]


def read(name: str) -> list[Row]:
    with (RESULTS / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def column(rows: list[Row], name: str) -> list[float]:
    return [float(row[name]) for row in rows]


def save(figure: Figure, name: str) -> None:
    figure.savefig(RESULTS / f"{name}.svg", metadata={"Date": None})


def size_label(size: int) -> str:
    units = ((30, "GiB"), (20, "MiB"), (10, "KiB"), (0, "B"))
    return next(f"{size >> shift} {unit}" for shift, unit in units if size >> shift)


def fastest(rows: list[Row], operation: str, wanted: Callable[[Row], bool]) -> Row | None:
    matching = (row for row in rows if row["operation"] == operation and wanted(row))
    return min(matching, key=lambda row: float(row["ns_per_key"]), default=None)


def named(*prefixes: str) -> Callable[[Row], bool]:
    """Matches any build of these peers."""
    return lambda row: row["filter"].removeprefix("native:").startswith(prefixes)


def ours(name: str, call: str) -> Callable[[Row], bool]:
    return lambda row: (row["filter"], row["call"]) == (name, call)


def cases(name: str) -> list[list[Row]]:
    grouped: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in read(name):
        grouped[tuple(row[field] for field in CASE)].append(row)
    return list(grouped.values())


def plot_false_positives() -> None:
    rows = read("false-positives")
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    labels = {"bits_per_key": "bits per key", "load": "keys / capacity, sized for 1%"}
    for panel, (curve, label) in zip(panels, labels.items(), strict=True):
        for layout, colour in LAYOUTS.items():
            points = [row for row in rows if (row["curve"], row["layout"]) == (curve, layout)]
            panel.plot(column(points, "x"), column(points, "predicted"), color=colour, label=layout)
            seen = [row for row in points if float(row["measured"]) > 0]
            measured = column(seen, "measured")
            errors = [
                [
                    abs(bound - rate)
                    for bound, rate in zip(column(seen, side), measured, strict=True)
                ]
                for side in ("low", "high")
            ]
            panel.errorbar(
                column(seen, "x"), measured, errors, fmt="o", ms=3, capsize=3, color=colour
            )
        panel.set(xlabel=label, ylabel="false-positive rate", yscale="log")
        panel.grid(alpha=0.3)
        panel.legend()
    figure.suptitle("A million keys: predicted (lines) and measured (points, 95% intervals)")
    save(figure, "false-positives")


def plot_throughput() -> None:
    lines = [
        ("bloomline, batch", ours("blocked", "batch"), LAYOUTS["blocked"], "o-"),
        ("bloomline, one key", ours("blocked", "single"), LAYOUTS["blocked"], "o:"),
        ("bloomline classic, batch", ours("classic", "batch"), LAYOUTS["classic"], "s-"),
        ("Boost.Bloom, its best", named("boost:"), "#30638e", "^-"),
        ("sbbf-rs", named("sbbf-rs"), "#edae49", "v-"),
        ("fastbloom", named("fastbloom"), "#8d6a9f", "D-"),
        ("bare cache-line read", named("bare-read"), "#777777", "--"),
    ]
    by_size = cases("speed")
    sizes = [int(rows[0]["size"]) for rows in by_size]
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.6), sharey=True, layout="constrained")
    for panel, operation in zip(panels, ("probe", "insert"), strict=True):
        for label, wanted, colour, style in lines:
            best = [row for rows in by_size if (row := fastest(rows, operation, wanted))]
            if best:
                speeds = [1000 / time for time in column(best, "ns_per_key")]
                panel.plot(column(best, "size"), speeds, style, ms=4, color=colour, label=label)
        panel.set(title=operation, xscale="log", yscale="log", xlabel="filter size")
        panel.set_xticks(sizes, [size_label(size) for size in sizes], fontsize=8)
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    ticks = [5, 10, 20, 50, 100, 200, 500, 1000]
    panels[0].set_yticks(ticks, [str(tick) for tick in ticks])
    panels[0].set_ylabel("million keys a second (higher is better)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle("u64 keys at a 1% rate, hashing included, on one thread")
    save(figure, "throughput")


def describe(row: Row) -> str:
    time, rate = float(row["ns_per_key"]), float(row["measured_rate"])
    return f"`{row['filter']}`, {row['call']} | {time:.2f} | {row['bytes']} | {rate:.2g}"


def ratio_lines(rows: list[Row]) -> Iterator[str]:
    keys, size, rate, hits, batch = (rows[0][field] for field in CASE)
    case = f"{keys} | {size_label(int(size))} | {float(rate):g} | {hits}% | {batch}"
    contests = [
        (ours("blocked", "batch"), named("boost:")),
        (ours("blocked-avx2", "batch"), named("boost:")),
        (ours("blocked", "batch"), named(*RUST_PEERS)),
        (ours("blocked-portable", "batch"), named(*RUST_PEERS)),
        (ours("blocked", "single"), named("sbbf-rs")),
        (ours("blocked", "single"), named("fastbloom")),
        (ours("classic", "batch"), named("fastbloom")),
        (ours("classic", "single"), named("fastbloom")),
    ]
    for operation in ("probe", "insert"):
        for contest in contests:
            mine, peer = (fastest(rows, operation, side) for side in contest)
            if mine and peer:
                ratio = float(peer["ns_per_key"]) / float(mine["ns_per_key"])
                shown = f"{ratio:.2f}" if ratio >= 1 else f"**{ratio:.2f}**"
                yield f"| {case} | {operation} | {shown} | {describe(mine)} | {describe(peer)} |"


def write_ratios() -> None:
    headings = ["keys", "size", "rate", "hits", "batch", "operation", "ratio"]
    for side in ("bloomline", "peer"):
        headings += [side, "ns", "bytes", "measured rate"]
    lines = [
        "# Ratios to the peers",
        "",
        "The ratio is the peer's time over bloomline's, from one run. Losses are bold.",
        "[The method](../docs/benchmarks.md). Written by `scripts/bench/record report`.",
    ]
    tables = {
        "Main machine": cases("speed") + cases("speed-cases"),
        "Machine without AVX-512": cases("speed-avx2"),
    }
    for title, table in tables.items():
        lines += [
            "",
            f"## {title}",
            "",
            f"| {' | '.join(headings)} |",
            "|---" * len(headings) + "|",
        ]
        for rows in table:
            lines.extend(ratio_lines(rows))
    (RESULTS / "ratios.md").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    # Text stays text, and identifiers repeat, so a plot changes only when its data does.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bloomline"})
    plot_false_positives()
    plot_throughput()
    write_ratios()
