"""Times the manual's recipes for thinning a join in Polars and DuckDB, and prints CSV.

The thinned time includes building the filter. The two ways take turns, each figure is the best of
the rounds, and their results must be equal.
"""

import csv
import sys
import time
from collections.abc import Callable, Iterator
from importlib.metadata import version

import duckdb
import manual
import numpy as np
import polars as pl

ROWS = 2_000_000
DISTINCT_KEYS = 500_000
ROUNDS = 3
RECIPES = manual.recipes()

# Runs with or without the filter, and returns a count and a sum.
Query = Callable[[bool], object]


def tables(kind: str, percent: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    generator = np.random.default_rng(percent)
    keys = pl.Series("key", generator.choice(2**48, DISTINCT_KEYS, replace=False))
    keys = keys if kind == "int" else ("customer " + keys.cast(pl.String)).rename("key")
    large = keys.gather(generator.integers(DISTINCT_KEYS, size=ROWS)).to_frame()
    small = keys.head(DISTINCT_KEYS * percent // 100).to_frame()
    return large.with_columns(amount=generator.integers(100, size=ROWS)), small


def polars_query(large: pl.DataFrame, small: pl.DataFrame, is_grouped: bool) -> Query:
    def run(is_thinned: bool) -> object:
        rows = RECIPES["thin_polars"](large.lazy(), small, ["key"]) if is_thinned else large.lazy()
        rows = rows.group_by("key").agg(pl.max("amount")) if is_grouped else rows
        return rows.join(small.lazy(), on="key").select(pl.len(), pl.sum("amount")).collect().rows()

    return run


def duckdb_query(large: pl.DataFrame, small: pl.DataFrame, is_grouped: bool) -> Query:
    db = duckdb.connect()
    db.from_arrow(large.to_arrow()).create("large")
    db.from_arrow(small.to_arrow()).create("small")

    def run(is_thinned: bool) -> object:
        if is_thinned:
            RECIPES["thin_duckdb"](db, "large", "small", ["key"]).create_view("thinned")
        rows = "thinned" if is_thinned else "large"
        rows = f"(SELECT key, max(amount) amount FROM {rows} GROUP BY key)" if is_grouped else rows
        return db.sql(f"SELECT count(*), sum(amount) FROM {rows} JOIN small USING (key)").fetchall()

    return run


def best_seconds(query: Query) -> tuple[float, float]:
    """Return the plain time and the thinned one."""
    times: dict[bool, list[float]] = {False: [], True: []}
    results = []
    for is_thinned in [False, True] * ROUNDS:
        start = time.perf_counter()
        results.append(query(is_thinned))
        times[is_thinned].append(time.perf_counter() - start)
    if any(result != results[0] for result in results):
        sys.exit(f"thinning changed the result: {results}")
    return min(times[False]), min(times[True])


def measure(kind: str, percent: int) -> Iterator[dict[str, object]]:
    large, small = tables(kind, percent)
    for engine, make in {"Polars": polars_query, "DuckDB": duckdb_query}.items():
        for is_grouped in (False, True):
            plain, thinned = best_seconds(make(large, small, is_grouped))
            yield {
                "engine": engine,
                "version": version(engine),
                "query": "group, then join" if is_grouped else "join",
                "key": kind,
                "rows": ROWS,
                "percent_matching": percent,
                "plain_ms": f"{plain * 1e3:.1f}",
                "thinned_ms": f"{thinned * 1e3:.1f}",
                "speedup": f"{plain / thinned:.2f}",
            }


def main() -> None:
    cases = [(kind, percent) for kind in ("int", "str") for percent in (1, 10, 100)]
    rows = [row for case in cases for row in measure(*case)]
    writer = csv.DictWriter(sys.stdout, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)


if __name__ == "__main__":
    main()
