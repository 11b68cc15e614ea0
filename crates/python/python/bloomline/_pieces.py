"""The pieces that a batch is cut into for the extension.

A piece is a list of keys, an exporter of Arrow data, `Values` or `Rows`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

# A conversion that copies works on this many rows at a time. That bounds its memory, and the wait
# for Ctrl-C.
PIECE_ROWS = 1 << 19


def cuts(length: int) -> list[slice]:
    """Return the rows of each piece."""
    if 0 < length <= PIECE_ROWS:
        return [slice(0, length)]
    return [slice(start, start + PIECE_ROWS) for start in range(0, length, PIECE_ROWS)]


class Rows(NamedTuple):
    """Batches of one length, whose rows are tuples."""

    parts: Sequence[object]


class Values(NamedTuple):
    """A flat NumPy array, what its numbers mean, and a clear bit for each missing value."""

    array: Any
    arrow_format: str | None
    validity: bytes | None

    def keys(self) -> list[object]:
        """Return the values as objects, where Arrow has no form for them."""
        keys: list[object] = self.array.tolist()
        if (bits := self.validity) is None:
            return keys
        return [key if bits[row // 8] >> row % 8 & 1 else None for row, key in enumerate(keys)]
