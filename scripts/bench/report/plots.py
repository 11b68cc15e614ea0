"""The core's plots."""

import matplotlib.pyplot as plt
from data import (
    PATTERN_FILTERS,
    RESULTS,
    column,
    fastest,
    grouped,
    machine,
    pattern_excesses,
    read,
    size_label,
    where,
)
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

# bloomline is red in every plot, the join benchmark's too. Its other layouts are shades of it.
LAYOUTS = {"blocked": "#d1495b", "compact": "#f0a3ad", "classic": "#6e1a26"}
COLOURS = LAYOUTS | {
    "boost": "#30638e",
    "sbbf-rs": "#e09f1f",
    "fastbloom": "#00897b",
    "fastbloom-siphash": "#8d6a9f",
    "bare-read": "#777777",
}


def save(figure: Figure, name: str) -> None:
    figure.savefig(RESULTS / f"{name}.svg", metadata={"Date": None})


def label_plainly(axis: Axis) -> None:
    """Marks a logarithmic axis at 1, 2, 5, 10 and so on."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter("{x:g}")


def plot_false_positives() -> None:
    rows = read("false-positives")
    figure, panels = plt.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    labels = {"bits_per_key": "bits per key", "load": "keys / capacity, sized for 1%"}
    for panel, (curve, label) in zip(panels, labels.items(), strict=True):
        for layout, colour in LAYOUTS.items():
            points = where(rows, curve=curve, layout=layout)
            panel.plot(
                column(points, "x"),
                column(points, "predicted"),
                color=colour,
                label=f"bloomline, {layout}",
            )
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
        ("bloomline, batch", "blocked batch", "o-"),
        ("bloomline, one key", "blocked single", "o:"),
        ("bloomline classic, batch", "classic batch", "s-"),
        ("Boost.Bloom, its best", "boost", "^-"),
        ("sbbf-rs, foldhash", "sbbf-rs", "v-"),
        ("fastbloom, foldhash", "fastbloom", "D-"),
        ("fastbloom, SipHash", "fastbloom-siphash", "D-"),
        ("bare cache-line read", "bare-read", "--"),
    ]
    by_size = grouped(read("speed"), "size")
    sizes = [int(rows[0]["size"]) for rows in by_size]
    figure, panels = plt.subplots(1, 2, figsize=(10, 5), sharey=True, layout="constrained")
    for panel, operation in zip(panels, ("probe", "insert"), strict=True):
        for label, contender, style in lines:
            best = [row for rows in by_size if (row := fastest(rows, operation, contender))]
            median, upper, lower = (
                [1000 / time for time in column(best, name)]
                for name in ("ns_per_key", "lower_quartile", "upper_quartile")
            )
            colour = COLOURS[contender.partition(" ")[0]]
            panel.plot(column(best, "size"), median, style, ms=4, color=colour, label=label)
            panel.fill_between(column(best, "size"), lower, upper, color=colour, alpha=0.2, lw=0)
        panel.set(title=operation, xscale="log", yscale="log", xlabel="filter size")
        panel.set_xticks(sizes, [size_label(size) for size in sizes], fontsize=8)
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    label_plainly(panels[0].yaxis)
    panels[0].set_ylabel("million keys a second (higher is better)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.suptitle(
        "u64 keys at a 1% rate, hashing included, on one thread\n"
        f"{machine('speed')}. Bands hold the middle half of the timings.",
        fontsize=11,
    )
    save(figure, "throughput")


def plot_patterns() -> None:
    figure, panel = plt.subplots(figsize=(10, 4.2), layout="constrained")
    for name, label in PATTERN_FILTERS.items():
        excesses = sorted(pattern_excesses(name), reverse=True)
        is_ours = name == "blocked"
        panel.plot(
            range(1, len(excesses) + 1),
            excesses,
            color=COLOURS[name],
            label=f"{label}: at worst {excesses[0]:.3g}",
            lw=2.5 if is_ours else 1.5,
            zorder=3 if is_ours else 2,
        )
    panel.set(xscale="log", yscale="log", xlim=(1, None), ylim=(0.5, None))
    panel.set(
        xlabel="sets of integers, worst first", ylabel="measured rate / target (lower is better)"
    )
    label_plainly(panel.xaxis)
    label_plainly(panel.yaxis)
    panel.minorticks_off()
    panel.grid(alpha=0.3)
    panel.legend()
    figure.suptitle(
        "False positives on shifted, strided and packed integers, in filters sized for 1%"
    )
    save(figure, "patterns")


def plot_turnover() -> None:
    figure, panels = plt.subplots(1, 2, figsize=(10, 3.6), sharey=True, layout="constrained")
    for panel, rows in zip(panels, grouped(read("turnover"), "filter"), strict=True):
        for curve, layout in zip(grouped(rows, "target"), ("blocked", "classic"), strict=True):
            target = float(curve[0]["target"])
            panel.plot(
                column(curve, "turnovers"),
                [rate / target for rate in column(curve, "measured")],
                color=LAYOUTS[layout],
                label=f"sized for {target:.1%}",
            )
        panel.axhline(1, color=COLOURS["bare-read"], ls="--", lw=1)
        panel.set(title=f"{rows[0]['filter']} filter", xlabel="times that every key was replaced")
        panel.grid(alpha=0.3)
        panel.legend(loc="lower right")
    panels[0].set(ylabel="measured rate / target", ylim=(0, max(1.2, panels[0].get_ylim()[1])))
    figure.suptitle("False positives while 100,000 keys turn over")
    save(figure, "turnover")


def draw_all() -> None:
    # Text stays text, and identifiers repeat, so a plot changes only when its data does.
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bloomline"})
    plot_false_positives()
    plot_throughput()
    plot_patterns()
    plot_turnover()
