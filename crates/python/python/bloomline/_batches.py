"""Cuts the arrays and frames of other libraries into pieces that the extension reads.

A piece is a list of keys, an exporter of Arrow data, `Values` or `Rows`. No library is imported
here: until the caller has done so, it has no instances.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from bloomline._native import Rows

# Polars exports these in forms of its own: an object, for one, as its address.
_POLARS_OWN_TYPES = {"Object", "Int128", "UInt128", "Null"}


def pieces(batch: Any) -> Iterable[object] | None:
    """Return the batch's pieces, or None if it is to be read as it stands."""
    if (numpy := sys.modules.get("numpy")) and isinstance(batch, numpy.ndarray):
        from bloomline import _numpy

        return _numpy.pieces(batch)
    if polars := sys.modules.get("polars"):
        if isinstance(batch, polars.DataFrame):
            return [Rows(batch.get_columns())]
        if isinstance(batch, polars.Series) and str(batch.dtype) in _POLARS_OWN_TYPES:
            return [batch.to_list()]
    if pandas := sys.modules.get("pandas"):
        if isinstance(batch, pandas.Series):
            return _series_pieces(pandas, batch)
        if isinstance(batch, pandas.DataFrame):
            return [Rows([column for _, column in batch.items()])]
        if isinstance(batch, pandas.MultiIndex):
            return [Rows([batch.get_level_values(level) for level in range(batch.nlevels)])]
        if isinstance(batch, (pandas.Index, pandas.api.extensions.ExtensionArray)):
            return _series_pieces(pandas, pandas.Series(batch, dtype=batch.dtype, copy=False))
    return None


def _series_pieces(pandas: Any, series: Any) -> Iterable[object]:
    from bloomline import _numpy

    if isinstance(series.dtype, pandas.api.extensions.ExtensionDtype):
        if (pyarrow := sys.modules.get("pyarrow")) and _is_exact_in_arrow(pandas, series.dtype):
            return [pyarrow.array(series)]
        series = series.astype(object)
    array = series.to_numpy()
    return _numpy.pieces(array, pandas.isna(array) if array.dtype.kind in "fO" else None)


def _is_exact_in_arrow(pandas: Any, dtype: Any) -> bool:
    """Say whether Arrow keeps every value. It would coerce mixed objects to one type."""
    if isinstance(dtype, pandas.CategoricalDtype):
        dtype = dtype.categories.dtype
    if str(getattr(dtype, "storage", "")).startswith("pyarrow"):
        return True
    return dtype.kind in "biufMm" and not isinstance(dtype, pandas.SparseDtype)
