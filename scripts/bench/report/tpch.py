"""TPC-H in DataFusion, with and without join filters."""

from collections.abc import Iterable, Iterator
from statistics import geometric_mean

import matplotlib.pyplot as plt
from data import Row, read
from plots import COLOURS, label_plainly, save

STORAGES = {"parquet": "Parquet", "memory": "in memory"}
NAMES = {"bloomline": COLOURS["blocked"], "datafusion-bloom": COLOURS["boost"]}


def plain_time(row: Row) -> float:
    """DataFusion alone, with whichever settings are better for this query."""
    return min(float(row[name]) for name in row if name.startswith("without"))


def added_time(row: Row, name: str) -> float:
    """bloomline under the default settings, and the peer under its better ones."""
    columns = ["with_ms"] if name == "bloomline" else [key for key in row if "with_" in key]
    return min(float(row[column]) for column in columns)


def speed_ups(name: str, storage: str) -> list[float]:
    return [plain_time(row) / added_time(row, name) for row in read(f"tpch-{name}-{storage}")]


def means(names: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    for name in names:
        for storage, label in STORAGES.items():
            ratios = speed_ups(name, storage)
            yield f"{name}, {label}", "geometric mean", f"{geometric_mean(ratios):.2f}"
            yield f"{name}, {label}", "best query", f"{max(ratios):.1f}"
            yield f"{name}, {label}", "worst query", f"{min(ratios):.2f}"


def queries() -> Iterator[tuple[str, str, str]]:
    for storage, label in STORAGES.items():
        rows = read(f"tpch-bloomline-{storage}")
        for row, ratio in zip(rows, speed_ups("bloomline", storage), strict=True):
            query = f"Q{row['query']}"
            yield query, f"{label}: plain, ms", f"{plain_time(row):,.0f}"
            yield query, f"{label}: speed-up", f"{ratio:.2f}"


def plot() -> None:
    figure, panels = plt.subplots(2, 1, figsize=(10, 6), layout="constrained", sharex=True)
    for panel, (storage, label) in zip(panels, STORAGES.items(), strict=True):
        for offset, (name, colour) in zip((-0.2, 0.2), NAMES.items(), strict=True):
            ratios = speed_ups(name, storage)
            places = [query + offset for query in range(1, len(ratios) + 1)]
            heights = [ratio - 1 for ratio in ratios]
            panel.bar(places, heights, width=0.4, bottom=1, color=colour, label=name)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(title=label, ylabel="speed over plain DataFusion", yscale="log")
        label_plainly(panel.yaxis)
    panels[0].legend()
    panels[1].set(xlabel="TPC-H query, at scale 2", xticks=range(1, 23))
    save(figure, "tpch")
