"""Cuts the arrays and frames of other libraries into the pieces that `_pieces` describes.

No library is imported here: until the caller has done so, it has no instances.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from bloomline._pieces import Rows, cuts

# Polars exports these in forms of its own: an object, for one, as its address.
_POLARS_OWN_TYPES = {"Object", "Int128", "UInt128", "Null"}

_import = functools.cache(importlib.import_module)


def pieces(batch: Any) -> Iterable[object] | None:
    """Return the batch's pieces, or None if it is to be read as it stands."""
    if reader := _reader(batch):
        found: Iterable[object] = reader.pieces(batch)
        return found
    if polars := sys.modules.get("polars"):
        if isinstance(batch, polars.DataFrame):
            return [Rows(batch.get_columns())]
        if isinstance(batch, polars.Series):
            return _polars_pieces(polars, batch)
    return None


def nan_rows(batch: Any, found: Any) -> Iterable[tuple[Any, list[object]]]:
    """Return, in pieces, the rows that hold a NaN and were not found, and their keys as objects.

    A lone key stands for all the rows of its piece. Only NumPy and pandas need this: Arrow and
    Polars keep NaN and null apart.
    """
    return reader.nan_rows(batch, found) if (reader := _reader(batch)) else ()


def check_unrounded(batch: Any, is_declared: bool) -> None:
    """Refuse a batch of large floats, for a filter of integers, if they look like rounded integers.

    NumPy and pandas turn a column of integers into floats to make room for a missing value.
    """
    if reader := _reader(batch):
        unfound = sys.modules["numpy"].zeros(len(batch), bool)
        if is_declared or any(reader.nan_rows(batch, unfound)):
            raise ValueError(
                "the filter holds integers, but this batch has floats of 2**53 or more, which "
                "would be missed if they are integers that were rounded: read the column with "
                'dtype="Int64", which keeps integers exact beside missing values'
            )


def _reader(batch: object) -> ModuleType | None:
    """Return the module for a batch from NumPy or pandas."""
    if (numpy := sys.modules.get("numpy")) and isinstance(batch, numpy.ndarray):
        return _import("bloomline._numpy")
    if (pandas := sys.modules.get("pandas")) and isinstance(batch, _pandas_classes(pandas)):
        return _import("bloomline._pandas")
    return None


@functools.cache
def _pandas_classes(pandas: ModuleType) -> tuple[type, ...]:
    return pandas.Series, pandas.DataFrame, pandas.Index, pandas.api.extensions.ExtensionArray


def _polars_pieces(polars: Any, series: Any) -> Iterable[object] | None:
    dtype = series.dtype
    if str(dtype) in _POLARS_OWN_TYPES:
        return (series[rows].to_list() for rows in cuts(len(series)))
    if isinstance(dtype, polars.Struct) and (exported := _without_null(polars, dtype)) != dtype:
        return [series.cast(exported)]
    return None


def _without_null(polars: Any, dtype: Any) -> Any:
    """Replace each field of the type Null, which Arrow's readers refuse as Polars exports it."""
    if isinstance(dtype, polars.Struct):
        return polars.Struct({name: _without_null(polars, part) for name, part in dtype})
    return polars.Boolean if dtype == polars.Null else dtype
