"""All that needs NumPy. It is imported only once an array or a column has been seen."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bloomline._pieces import Rows, Values, cuts

_NANOSECONDS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def pieces(array: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> Iterator[object]:
    """Cut an array into the pieces that `_pieces` describes."""
    if array.ndim != 1:
        raise ValueError(
            f"a batch has 1 dimension, but this array has {array.ndim}: flatten it with ravel()"
        )
    if array.dtype.names:
        yield Rows([array[name] for name in array.dtype.names])
        return
    if isinstance(array, np.ma.MaskedArray):
        missing = np.ma.getmaskarray(array)
    array = np.asarray(array)
    for rows in cuts(len(array)):
        yield _piece(array[rows], None if missing is None else missing[rows])


def _piece(array: NDArray[Any], missing: NDArray[np.bool_] | None) -> object:
    kind, arrow_format = array.dtype.kind, None
    if kind in "Mm":
        array, unit = _in_arrow_unit(array)
        missing = np.isnat(array) if missing is None else missing | np.isnat(array)
        arrow_format = f"ts{unit[0]}:" if kind == "M" else f"tD{unit[0]}"
        array = array.view(np.int64)
    if missing is not None and not missing.any():
        missing = None

    if kind in "biufMmSUV":
        array = np.require(array, array.dtype.newbyteorder("="), ["C_CONTIGUOUS", "ALIGNED"])
        validity = None if missing is None else np.packbits(~missing, bitorder="little").tobytes()
        return Values(array, arrow_format, validity)

    keys: list[object] = array.tolist()
    if kind == "T":
        # A StringDType's missing value may be any object, NaN included.
        keys = [key if isinstance(key, str) else None for key in keys]
    for row in [] if missing is None else np.flatnonzero(missing).tolist():
        keys[row] = None
    return keys


def nan_rows(
    array: NDArray[Any], found: NDArray[np.bool_]
) -> Iterator[tuple[NDArray[np.intp], list[object]]]:
    """Do what `_batches.nan_rows` describes."""
    if array.dtype.kind != "f" and not array.dtype.names:
        return
    for piece in cuts(len(array)):
        rows = piece.start + np.flatnonzero(_has_nan(array[piece]) & ~found[piece])
        if len(rows):
            yield rows, list(array[rows if array.dtype.names else rows[:1]])


def _has_nan(array: NDArray[Any]) -> Any:
    if array.dtype.names:
        return np.any([_has_nan(array[name]) for name in array.dtype.names], axis=0)
    if array.dtype.kind == "O":
        return [isinstance(key, float) and key != key for key in array.tolist()]
    return (
        np.ma.filled(np.isnan(array), False)
        if array.dtype.kind == "f"
        else np.zeros(len(array), bool)
    )


def _in_arrow_unit(times: NDArray[Any]) -> tuple[NDArray[Any], str]:
    kind, (unit, _) = times.dtype.kind, np.datetime_data(times.dtype)
    if kind == "m" and unit in {"Y", "M", "generic"} and not np.isnat(times).all():
        raise TypeError(f"{times.dtype} is not a key type: its unit has no fixed length")
    if unit not in _NANOSECONDS_IN:
        unit = "ns" if unit in {"ps", "fs", "as"} else "s"
    return times.astype(f"{kind}8[{unit}]", copy=False), unit


def nanoseconds(time: np.datetime64 | np.timedelta64) -> tuple[bool, int] | None:
    """Return whether the time is an instant, and its nanoseconds. NaT gives None."""
    if np.isnat(time):
        return None
    array, unit = _in_arrow_unit(np.asarray(time))
    return array.dtype.kind == "M", int(array.view(np.int64)) * _NANOSECONDS_IN[unit]


def unpack(bits: bytes, count: int) -> NDArray[np.bool_]:
    """Turn a bitmap into a boolean array."""
    packed = np.frombuffer(bits, np.uint8)
    return np.unpackbits(packed, count=count, bitorder="little").view(np.bool_)
