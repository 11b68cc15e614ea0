"""The casts by which a Spark join matches values that are different keys.

A filter compares exact values. So a column is probed as each value that a join could match it with,
and is refused where those cannot be listed.
"""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from pyspark.sql import Column, functions, types

from bloomline._native import BloomFilter

_DAY_IN_MICROS = 86_400 * 10**6
_MAX_DECIMAL_DIGITS = 38
_UTC_ZONES = {"UTC", "Etc/UTC", "GMT", "Z", "+00:00"}

_FLOATS = (types.FloatType, types.DoubleType)
_LOCAL_TIMES = (types.DateType, types.TimestampNTZType)

_NUMBER_KINDS = [
    (types.IntegralType, "integer"),
    (types.FloatType, "float32"),
    (types.DoubleType, "float64"),
    (types.DecimalType, "decimal"),
]

# The digits that Spark gives an integer when it compares one with a decimal.
_DIGITS: dict[type, int] = {
    types.ByteType: 3,
    types.ShortType: 5,
    types.IntegerType: 10,
    types.LongType: 20,
}

# A key of each family of types that compare by value. Any other atomic type is a length of time.
_SAMPLES: list[tuple[tuple[type, ...], object]] = [
    ((types.StringType, types.CharType, types.VarcharType), ""),
    ((types.BinaryType,), b""),
    ((types.NumericType, types.BooleanType), 0),
    ((types.TimestampType, *_LOCAL_TIMES), datetime.date.min),
]


def is_padded(field: types.StructField) -> bool:
    """Say whether the column is a CHAR(n), which a join pads to the width of another."""
    declared = field.metadata.get("__CHAR_VARCHAR_TYPE_STRING", field.dataType.simpleString())
    return str(declared).startswith("char(")


class Match(NamedTuple):
    """How one column meets the filter."""

    # The column, and each other value that a join could match it with.
    forms: list[Column]
    # The rows that must be kept whatever the filter says.
    unsure: Column | None


def matches(
    columns: Sequence[Column], fields: Sequence[types.StructField], keys: BloomFilter, zone: str
) -> Iterator[Match]:
    """Say how to probe each column in a session of this time zone, or raise TypeError."""
    keys._check_comparable(tuple(_sample(field.dataType) for field in fields))
    for column, field, theirs in zip(columns, fields, _built_from(keys, len(fields)), strict=True):
        ours = field.dataType
        numbers = keys.kinds if len(fields) == 1 else _numbers_in_part(keys, theirs)
        if is_padded(field) and not keys.trim:
            raise _refusal(field, "keys of another width", "build the filter with trim=True")
        if isinstance(ours, _FLOATS) and "decimal" in numbers:
            raise _refusal(field, "decimals")
        if theirs is not None and not _is_comparable(ours, theirs, keys):
            raise _refusal(field, f"keys of the type {theirs.simpleString()}")
        others = _floats(column, ours, numbers) + _times(column, ours, keys, zone)
        yield Match([column, *others], _unsure(column, ours, numbers))


def _built_from(keys: BloomFilter, count: int) -> Sequence[types.DataType | None]:
    """Return the types of the columns that `build` filled the filter from, if it did."""
    if keys._spark_schema is None:
        return [None] * count
    fields = types.StructType.fromJson(json.loads(keys._spark_schema)).fields
    if len(fields) != count:
        raise TypeError(f"the filter was built on {len(fields)} columns, but `on` names {count}")
    return [field.dataType for field in fields]


def _numbers_in_part(keys: BloomFilter, built_from: types.DataType | None) -> Set[str]:
    """Return the kinds of number that one part of the filter's tuples may hold."""
    if built_from is None:
        return keys._part_kinds
    return {kind for family, kind in _NUMBER_KINDS if isinstance(built_from, family)}


def _refusal(
    field: types.StructField, held: str, way_out: str = "cast both sides to one type first"
) -> TypeError:
    shown = "char" if is_padded(field) else field.dataType.simpleString()
    return TypeError(
        f"column {field.name} has the type {shown}, and the filter may hold {held}. A join would "
        f"convert them, and the filter would drop rows that match: {way_out}"
    )


def _sample(data_type: types.DataType) -> object:
    found = (sample for family, sample in _SAMPLES if isinstance(data_type, family))
    return next(found, datetime.timedelta())


def _is_comparable(ours: types.DataType, theirs: types.DataType, keys: BloomFilter) -> bool:
    families = {type(_sample(ours)), type(_sample(theirs))}
    if len(families) > 1:
        # A declared type reads text as its own keys.
        return families == {str, bytes} or keys.key_type is not None
    # Where no decimal type holds both, Spark rounds the fractions.
    whole, fraction = map(max, _digits(ours), _digits(theirs))
    return whole + fraction <= _MAX_DECIMAL_DIGITS


def _digits(data_type: types.DataType) -> tuple[int, int]:
    """Return an exact number's digits before the point, and after it."""
    if isinstance(data_type, types.DecimalType):
        return data_type.precision - data_type.scale, data_type.scale
    return _DIGITS.get(type(data_type), 0), 0


def _floats(column: Column, data_type: types.DataType, numbers: Set[str]) -> list[Column]:
    """Return the floats that an exact number is rounded to, to be compared with the filter's."""
    if not isinstance(data_type, (types.IntegralType, types.DecimalType)):
        return []
    # ANSI mode compares a FLOAT with an integer as doubles, and the legacy mode as floats.
    if "float32" in numbers:
        return [column.cast("double"), column.cast("float")]
    return [column.cast("double")] if "float64" in numbers else []


def _unsure(column: Column, data_type: types.DataType, numbers: Set[str]) -> Column | None:
    """Mark the floats that are too large to tell which integer was rounded to them."""
    if not isinstance(data_type, _FLOATS) or "integer" not in numbers:
        return None
    exact_bits = 24 if isinstance(data_type, types.FloatType) else 53
    return functions.abs(column).between(2.0**exact_bits, 2.0**63)


def _times(column: Column, data_type: types.DataType, keys: BloomFilter, zone: str) -> list[Column]:
    """Return a local time as an instant, and an instant as each local time that is cast to it."""
    if zone in _UTC_ZONES:
        return []
    is_spelled = isinstance(data_type, types.StringType) and keys.key_type == "time"
    if is_spelled or isinstance(data_type, _LOCAL_TIMES):
        return [column.try_cast("timestamp")]
    if not isinstance(data_type, types.TimestampType):
        return []
    # A local time that a change of the clocks skipped is cast by the offset of the day before.
    day_before = functions.timestamp_micros(functions.unix_micros(column) - _DAY_IN_MICROS)
    skipped = day_before.cast("timestamp_ntz") + functions.expr("INTERVAL 24 HOURS")
    return [column.cast("timestamp_ntz"), skipped]
