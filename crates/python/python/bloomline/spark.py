"""Build a filter from a Spark DataFrame, and drop rows with it before a join.

It needs PySpark 4.1 or later, and bloomline on every executor. Spark Connect has no broadcasts,
and is not supported.
"""

from __future__ import annotations

import itertools
import math
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any, cast

import numpy as np
import pyarrow as pa
from pyspark import Broadcast
from pyspark.sql import Column, DataFrame, functions, types
from pyspark.sql.pandas.functions import arrow_udf

from bloomline._casts import is_padded, matches
from bloomline._native import BloomFilter, CapacityWarning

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
        frame: The rows whose keys go in. A row with a null in its key is skipped.
        on: A column, or several whose values make a tuple.
        capacity: The number of distinct keys. If None, one more pass estimates it.
        rate: The false-positive rate at capacity.
        depth: The levels of the tree. The driver merges about `partitions ** (1 / depth)` filters.
        **options: `key_type`, `layout`, `seed`, `ignore_case` and `trim`, as `BloomFilter` takes
            them. For a CHAR column, whose padding a join ignores, `trim` is on by default.

    Raises:
        TypeError: If a column's type is not a key type.
        ValueError: If a parameter is out of range, or the filter would pass 2,000 MiB.
    """
    columns, fields = _key(frame, on)
    options.setdefault("trim", any(map(is_padded, fields)))
    parts = [column.alias(f"part{index}") for index, column in enumerate(columns)]
    key = columns[0] if len(columns) == 1 else functions.struct(*parts)
    keys = frame.where(_is_complete(columns)).select(key.alias("key"))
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

    stored = keys.mapInArrow(fill, "part binary").rdd
    filters = stored.map(lambda row: BloomFilter.from_bytes(row[0]))
    nothing: BloomFilter | None = None
    if (merged := filters.treeAggregate(nothing, _merge, _merge, depth)) is not None:
        whole |= merged
    whole._spark_schema = types.StructType(fields).json()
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

    Only the key goes to Python, and each worker loads the filter once. Where a join would cast,
    as from a date to a timestamp, every row that it could match is kept, or the call is refused.

    Args:
        frame: The rows to filter.
        on: A column, or several whose values make a tuple.
        keys: A filter, which is broadcast now, or a broadcast of one to share among calls.

    Raises:
        TypeError: If a column's type is not a key type, or cannot be compared with the keys.
        ValueError: If the filter takes more than 2,000 MiB.
    """
    columns, fields = _key(frame, on)
    held = keys.value if isinstance(keys, Broadcast) else keys
    _check_size(held)
    session = frame.sparkSession
    zone = str(session.conf.get("spark.sql.session.timeZone"))
    matched = list(matches(columns, fields, held, zone))
    counts = [len(match.forms) for match in matched]
    broadcast = keys if isinstance(keys, Broadcast) else session.sparkContext.broadcast(keys)

    def bloomline_contains(*arrays: pa.Array) -> pa.Array:
        rest = iter(arrays)
        rows = itertools.product(*(list(itertools.islice(rest, count)) for count in counts))
        masks = (broadcast.value.contains_many(_tuples(parts)) for parts in rows)
        return pa.array(reduce(np.logical_or, masks))

    # PySpark's stubs ask for the kind of function, but it warns unless that is left to the hints.
    contains = cast(Any, arrow_udf)(bloomline_contains, "boolean")
    found = contains(*(form for match in matched for form in match.forms))
    unsure = (match.unsure for match in matched if match.unsure is not None)
    return frame.where(_is_complete(columns) & reduce(operator.or_, unsure, found))


def _tuples(parts: Sequence[pa.Array]) -> pa.Array:
    return parts[0] if len(parts) == 1 else pa.StructArray.from_arrays(parts, [""] * len(parts))


def _key(
    frame: DataFrame, on: str | Column | Sequence[str | Column]
) -> tuple[list[Column], list[types.StructField]]:
    named = [on] if isinstance(on, (str, Column)) else on
    columns = [functions.col(part) if isinstance(part, str) else part for part in named]
    if not columns:
        raise ValueError("`on` names no column")
    fields = frame.select(*columns).schema.fields
    for field in fields:
        # Spark matches these where the values differ or hold nulls, so a join would lose rows.
        is_collated = getattr(field.dataType, "collation", "UTF8_BINARY") != "UTF8_BINARY"
        if is_collated or not isinstance(field.dataType, types.AtomicType):
            raise TypeError(
                f"column {field.name} has the type {field.dataType.simpleString()}, which is not a "
                "key type: use numbers, dates, times, binary or strings of the default collation"
            )
    return columns, fields


def _is_complete(columns: Sequence[Column]) -> Column:
    return reduce(operator.and_, (column.isNotNull() for column in columns))


def _check_size(keys: BloomFilter) -> None:
    if keys.size_in_bytes > _MAX_BYTES:
        raise ValueError(
            f"the filter takes {keys.size_in_bytes >> 20} MiB, but Spark can pass at most "
            f"{_MAX_BYTES >> 20} MiB: raise the rate, or split the keys among several filters"
        )
