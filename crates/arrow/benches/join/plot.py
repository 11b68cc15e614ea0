"""Plots the join benchmark. Usage: plot.py JOIN.csv OUTPUT.svg"""

import csv
import sys
from pathlib import Path

import matplotlib.pyplot as plt

LINES = {
    "bloomline": ("bloomline", "#d1495b", "o-"),
    "bloomline always on": ("bloomline, never standing aside", "#f0a3ad", "o:"),
    "sbbf": ("parquet's Sbbf", "#30638e", "s-"),
    "none": ("no filter", "#555555", "--"),
}


def main(source: Path, output: Path) -> None:
    rows = list(csv.DictReader(source.read_text().splitlines()))
    sizes = sorted({int(row["build_rows"]) for row in rows})
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bloomline"})
    figure, panels = plt.subplots(1, len(sizes), figsize=(10, 4), sharey=True, layout="constrained")
    for size, panel in zip(sizes, panels, strict=True):
        for name, (label, color, style) in LINES.items():
            line = [row for row in rows if (row["filter"], int(row["build_rows"])) == (name, size)]
            percents = [int(row["percent_matching"]) for row in line]
            speedups = [float(row["speedup"]) for row in line]
            panel.plot(percents, speedups, style, color=color, label=label, markersize=4)
        panel.set_title(f"{size:,} rows in the hash table")
        panel.set_xlabel("probe rows that match (%)")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("speed of the whole join, against no filter")
    panels[0].set_ylim(bottom=0)
    panels[0].legend(frameon=False)
    figure.suptitle("Hash join of TPC-H part and lineitem")
    figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
