"""Build a filter from a Spark DataFrame, and drop rows with it before a join.

It needs PySpark 4.1 or later, and bloomline on every executor. Spark Connect has no broadcasts,
and is not supported.
"""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.functions import ArrowUDFType, arrow_udf

from bloomline import BloomFilter, CapacityWarning

__all__ = ["build", "prefilter"]

# A filter travels as one value, and a JVM array holds under 2 GiB.
_MAX_BYTES = 2000 << 20

# The relative error of Spark's distinct count, and how many such errors the capacity allows for.
_COUNT_ERROR = 0.02
_COUNT_MARGIN = 4


def build(
    frame: DataFrame,
    on: str | Column | Sequence[str | Column],
    capacity: int | None = None,
    rate: float = 0.01,
    *,
    depth: int = 2,
    **options: Any,
) -> BloomFilter:
    """Build a filter of a column's keys, the same byte for byte as one process would.

    Each partition fills a whole filter from Arrow batches, and those are merged in a tree.

    Args:
        frame: The rows whose keys go in. Nulls are skipped.
        on: A column, or several whose values make a tuple.
        capacity: The number of distinct keys. If None, one more pass estimates it.
        rate: The false-positive rate at capacity.
        depth: The levels of the tree. The driver merges about `partitions ** (1 / depth)` filters.
        **options: `layout`, `seed`, `ignore_case` and `trim`, as `BloomFilter` takes them.

    Raises:
        TypeError: If a column's type is not a key type.
        ValueError: If a parameter is out of range, or the filter would pass 2,000 MiB.
    """
    keys = frame.select(_key(frame, on).alias("key"))
    if capacity is None:
        counted = keys.agg(functions.approx_count_distinct("key", _COUNT_ERROR)).collect()[0][0]
        capacity = math.ceil(counted * (1 + _COUNT_MARGIN * _COUNT_ERROR))
    whole = BloomFilter(capacity, rate, growing=False, **options)
    _check_size(whole)

    def fill(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        part = None
        for batch in batches:
            if part is None:
                part = BloomFilter(capacity, rate, **options)
            part.update(batch.column(0))
        if part is not None:
            yield pa.record_batch([pa.array([part.to_bytes()], pa.binary())], ["part"])

    parts = keys.mapInArrow(fill, "part binary").rdd.map(lambda row: BloomFilter.from_bytes(row[0]))
    nothing: BloomFilter | None = None
    if (merged := parts.treeAggregate(nothing, _merge, _merge, depth)) is not None:
        whole |= merged
    return whole


def _merge(ours: BloomFilter | None, theirs: BloomFilter | None) -> BloomFilter | None:
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    # The last merge, in `build`, gives the one warning.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", CapacityWarning)
        ours |= theirs
    return ours


def prefilter(
    frame: DataFrame,
    on: str | Column | Sequence[str | Column],
    keys: BloomFilter | Broadcast[BloomFilter],
) -> DataFrame:
    """Keep the rows whose key may be in the filter. A row with a null key is dropped.

    Only the key goes to Python, and each worker loads the filter once. Keys match by value, with
    none of SQL's casts: where a join would cast, as from text to a number, cast `on` too.

    Args:
        frame: The rows to filter.
        on: A column, or several whose values make a tuple.
        keys: A filter, which is broadcast now, or a broadcast of one to share among calls.

    Raises:
        TypeError: If a column's type is not a key type.
        ValueError: If the filter takes more than 2,000 MiB.
    """
    key = _key(frame, on)
    if not isinstance(keys, Broadcast):
        _check_size(keys)
        keys = frame.sparkSession.sparkContext.broadcast(keys)
    broadcast = keys

    def bloomline_contains(column: pa.Array) -> pa.Array:
        return pa.array(broadcast.value.contains_many(column))

    return frame.where(arrow_udf(bloomline_contains, "boolean", ArrowUDFType.SCALAR)(key))


def _key(frame: DataFrame, on: str | Column | Sequence[str | Column]) -> Column:
    named = [on] if isinstance(on, (str, Column)) else on
    columns = [functions.col(part) if isinstance(part, str) else part for part in named]
    if not columns:
        raise ValueError("`on` names no column")
    for field in frame.select(*columns).schema:
        # Spark matches these where the values differ or hold nulls, so a join would lose rows.
        is_collated = getattr(field.dataType, "collation", "UTF8_BINARY") != "UTF8_BINARY"
        if is_collated or not isinstance(field.dataType, types.AtomicType):
            raise TypeError(
                f"column {field.name} has the type {field.dataType.simpleString()}, which is not a "
                "key type: use numbers, dates, times, binary or strings of the default collation"
            )
    if len(columns) == 1:
        return columns[0]
    return functions.struct(*(part.alias(f"part{index}") for index, part in enumerate(columns)))


def _check_size(keys: BloomFilter) -> None:
    if keys.size_in_bytes > _MAX_BYTES:
        raise ValueError(
            f"the filter takes {keys.size_in_bytes >> 20} MiB, but Spark can pass at most "
            f"{_MAX_BYTES >> 20} MiB: raise the rate, or split the keys among several filters"
        )
