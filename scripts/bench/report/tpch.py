"""TPC-H in DataFusion, with and without join filters."""

from collections.abc import Iterable, Iterator
from statistics import geometric_mean

import matplotlib.pyplot as plt
from data import read
from plots import COLOURS, label_plainly, save

STORAGES = {"parquet": "Parquet", "memory": "in memory"}
NAMES = {"bloomline": COLOURS["blocked"], "datafusion-bloom": COLOURS["boost"]}

Cell = tuple[str, str, str]


def times(name: str, storage: str, side: str) -> list[list[float]]:
    """Each query's time with or without the addition, under each of the settings."""
    rows = read(f"tpch-{name}-{storage}")
    columns = [column for column in rows[0] if column.startswith(f"{side}_")]
    return [[float(row[column]) for row in rows] for column in columns]


def best(name: str, storage: str, side: str) -> list[float]:
    return min(times(name, storage, side), key=geometric_mean)


def ratios(plain: Iterable[float], added: Iterable[float]) -> list[float]:
    return [before / after for before, after in zip(plain, added, strict=True)]


def speed_ups(name: str, storage: str) -> list[float]:
    return ratios(best(name, storage, "without"), best(name, storage, "with"))


def summary(label: str, gains: list[float]) -> Iterator[Cell]:
    yield label, "geometric mean", f"{geometric_mean(gains):.2f}"
    yield label, "best query", f"{max(gains):.1f}"
    yield label, "worst query", f"{min(gains):.2f}"


def headline() -> Iterator[Cell]:
    for storage, label in STORAGES.items():
        yield from summary(label, speed_ups("bloomline", storage))


def means() -> Iterator[Cell]:
    for name in NAMES:
        for storage, label in STORAGES.items():
            yield from summary(f"{name}, {label}", speed_ups(name, storage))
    tuned = map(min, zip(*times("bloomline", "parquet", "without"), strict=True))
    label = "bloomline, Parquet, over the better settings for each query"
    yield from summary(label, ratios(tuned, best("bloomline", "parquet", "with")))


def queries() -> Iterator[Cell]:
    for storage, label in STORAGES.items():
        plain, gains = best("bloomline", storage, "without"), speed_ups("bloomline", storage)
        for number, (time, gain) in enumerate(zip(plain, gains, strict=True), 1):
            yield f"Q{number}", f"{label}: plain, ms", f"{time:,.0f}"
            yield f"Q{number}", f"{label}: speed-up", f"{gain:.2f}"


def plot() -> None:
    figure, panels = plt.subplots(2, 1, figsize=(10, 6), layout="constrained", sharex=True)
    for panel, (storage, label) in zip(panels, STORAGES.items(), strict=True):
        for offset, (name, colour) in zip((-0.2, 0.2), NAMES.items(), strict=True):
            gains = speed_ups(name, storage)
            places = [query + offset for query in range(1, len(gains) + 1)]
            heights = [gain - 1 for gain in gains]
            panel.bar(places, heights, width=0.4, bottom=1, color=colour, label=name)
        panel.axhline(1, color="black", linewidth=0.8)
        panel.set(title=label, ylabel="speed over plain DataFusion", yscale="log")
        label_plainly(panel.yaxis)
        panel.yaxis.set_minor_formatter("")
    panels[0].legend()
    panels[1].set(xlabel="TPC-H query, at scale 2", xticks=range(1, 23))
    save(figure, "tpch")
