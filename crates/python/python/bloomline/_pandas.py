"""All that needs pandas. It is imported only once one of its objects has been seen."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bloomline._numpy import pieces as array_pieces
from bloomline._pieces import PIECE_ROWS, Rows, cuts

pd: Any = sys.modules["pandas"]


def pieces(batch: Any) -> Iterable[object]:
    """Cut a frame, a series, an index or an extension array into pieces."""
    if isinstance(batch, (pd.DataFrame, pd.MultiIndex)):
        return [Rows(_columns(batch))]
    if not isinstance(batch, pd.Series):
        batch = pd.Series(batch, dtype=batch.dtype, copy=False)
    if isinstance(batch.dtype, pd.CategoricalDtype) and batch.dtype.categories.dtype == np.float64:
        # As plain floats, integers that a gap has rounded are noticed.
        batch = batch.astype(np.float64)
    is_extension = isinstance(batch.dtype, pd.api.extensions.ExtensionDtype)
    if is_extension and (pyarrow := sys.modules.get("pyarrow")) and _is_exact_in_arrow(batch.dtype):
        return [pyarrow.array(batch)]
    if len(batch) > PIECE_ROWS:
        return (piece for rows in cuts(len(batch)) for piece in pieces(batch.iloc[rows]))
    array = (batch.astype(object) if is_extension else batch).to_numpy()
    return array_pieces(array, pd.isna(array) if array.dtype.kind in "fO" else None)


def nan_rows(batch: Any, found: Any) -> Iterator[tuple[Any, list[object]]]:
    """Do what `_batches.nan_rows` describes."""
    is_frame = isinstance(batch, (pd.DataFrame, pd.MultiIndex))
    columns = [
        pd.Series(c, dtype=c.dtype, copy=False) for c in (_columns(batch) if is_frame else [batch])
    ]
    for piece in cuts(len(found)):
        parts = [column.iloc[piece] for column in columns]
        has_nan = np.any([part.isna().to_numpy() for part in parts], axis=0)
        rows = np.flatnonzero(has_nan & ~found[piece])
        if len(rows) and len(parts) == 1:
            yield piece.start + rows, [np.nan]
        elif len(rows):
            values = (part.iloc[rows].astype(object).tolist() for part in parts)
            yield piece.start + rows, list(zip(*values, strict=True))


def _columns(rows: Any) -> list[Any]:
    if isinstance(rows, pd.DataFrame):
        return [column for _, column in rows.items()]
    # To make room for a missing value, `get_level_values` would turn integers into floats.
    return [
        pd.Categorical.from_codes(codes, level) if np.any(codes < 0) else level.take(codes)
        for level, codes in zip(rows.levels, rows.codes, strict=True)
    ]


def _is_exact_in_arrow(dtype: Any) -> bool:
    """Say whether Arrow keeps every value. It would coerce mixed objects to one type."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if str(getattr(dtype, "storage", "")).startswith("pyarrow"):
        return True
    return dtype.kind in "biufMm" and not isinstance(dtype, pd.SparseDtype)
