"""A SIMD, cache-line-blocked Bloom filter. A key that was added is always found.

>>> from bloomline import BloomFilter
>>> seen = BloomFilter(capacity=1_000_000, rate=0.01)
>>> seen.add("alice"), "alice" in seen
(True, True)
>>> seen.add_many(["alice", "bob", "bob"])
[False, True, False]
"""

from bloomline._native import (
    Bip37Filter,
    BloomFilter,
    CapacityWarning,
    CountingFilter,
    Filter,
    GuavaFilter,
    NativeFilter,
    ParquetFilter,
    SparkFilter,
    SparkJoinFilter,
    WindowFilter,
    __version__,
)

__all__ = [
    "Bip37Filter",
    "BloomFilter",
    "CapacityWarning",
    "CountingFilter",
    "Filter",
    "GuavaFilter",
    "NativeFilter",
    "ParquetFilter",
    "SparkFilter",
    "SparkJoinFilter",
    "WindowFilter",
    "__version__",
]
