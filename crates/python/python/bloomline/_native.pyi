import datetime
from collections.abc import Iterable
from contextlib import AbstractContextManager
from decimal import Decimal
from ipaddress import IPv4Address, IPv6Address
from os import PathLike
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, final, overload
from uuid import UUID

from numpy import bool_
from numpy.typing import NDArray
from typing_extensions import Buffer, Self, disjoint_base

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
    "_FileLock",
    "__version__",
]
__version__: str

# Protocols, so that a type checker refuses other keys whether or not NumPy is installed.
class _NumpyScalar(Protocol):
    @property
    def dtype(self) -> Any: ...
    @property
    def itemsize(self) -> int: ...

class _Array(Protocol):
    def __array__(self) -> Any: ...

class _ArrowArray(Protocol):
    def __arrow_c_array__(self) -> Any: ...

class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...

class _Readable(Protocol):
    def read(self, size: int, /) -> Buffer: ...

class _Writable(Protocol):
    def write(self, data: Buffer, /) -> object: ...

_Key: TypeAlias = (
    str
    | bytes
    | bytearray
    | memoryview
    | int
    | float
    | Decimal
    | UUID
    | IPv4Address
    | IPv6Address
    | datetime.date
    | datetime.time
    | datetime.timedelta
    | _NumpyScalar
    | tuple[_Key, ...]
    | None
)
_Column: TypeAlias = _Array | _ArrowArray | _ArrowStream
_Path: TypeAlias = str | PathLike[str]
_Layout: TypeAlias = Literal["blocked", "compact", "classic"]
_DeclaredType: TypeAlias = Literal["text", "int32", "int64", "hex", "time", "ip", "domain"]
_KeyType: TypeAlias = Literal["int32", "int64", "text", "bytes"]
_KeyTypeOrFloat: TypeAlias = _KeyType | Literal["float32", "float64"]

class CapacityWarning(RuntimeWarning): ...

@disjoint_base
class Filter:
    __hash__: ClassVar[None]  # type: ignore[assignment]
    @property
    def size_in_bytes(self) -> int: ...
    @property
    def backend(self) -> str: ...
    def add(self, key: _Key, /) -> bool: ...
    def __contains__(self, key: _Key, /) -> bool: ...
    def update(self, keys: _Column | Iterable[_Key], /) -> None: ...
    @overload
    def add_many(self, keys: _Column, /) -> NDArray[bool_]: ...
    @overload
    def add_many(self, keys: Iterable[_Key], /) -> list[bool]: ...
    @overload
    def contains_many(self, keys: _Column, /) -> NDArray[bool_]: ...
    @overload
    def contains_many(self, keys: Iterable[_Key], /) -> list[bool]: ...
    def clear(self) -> None: ...
    def empty_like(self) -> Self: ...
    def copy(self) -> Self: ...
    def __copy__(self) -> Self: ...
    def __deepcopy__(self, memo: object, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __and__(self, other: Self, /) -> Self: ...
    def __ror__(self, other: Self, /) -> Self: ...
    def __rand__(self, other: Self, /) -> Self: ...
    def __ior__(self, other: Self, /) -> Self: ...
    def __iand__(self, other: Self, /) -> Self: ...
    def __eq__(self, other: object, /) -> bool: ...
    def estimated_keys(self) -> float: ...
    def current_rate(self) -> float: ...
    def fill(self) -> float: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: _Path | _Writable) -> None: ...

class NativeFilter(Filter):
    metadata: bytes
    @classmethod
    def from_bytes(cls, data: Buffer) -> Self: ...
    @classmethod
    def load(cls, path: _Path | _Readable, *, mmap: bool = False) -> Self: ...
    @classmethod
    def edit(
        cls, path: _Path, *, default: Self | None = None
    ) -> AbstractContextManager[Self, None]: ...
    def _save_new(self, path: _Path) -> None: ...
    def is_overfull(self) -> bool: ...
    @property
    def key_type(self) -> _DeclaredType | None: ...
    @property
    def kinds(self) -> frozenset[str]: ...
    @property
    def capacity(self) -> int: ...
    @property
    def rate(self) -> float: ...
    @property
    def is_growing(self) -> bool: ...
    @property
    def layout(self) -> _Layout: ...
    @property
    def seed(self) -> int: ...
    @property
    def ignore_case(self) -> bool: ...
    @property
    def trim(self) -> bool: ...

@final
class BloomFilter(NativeFilter):
    _spark_schema: str | None
    def __new__(
        cls,
        capacity: float | None = None,
        rate: float = 0.01,
        *,
        key_type: _DeclaredType | None = None,
        growing: bool | None = None,
        layout: _Layout = "blocked",
        seed: int = 0,
        ignore_case: bool = False,
        trim: bool = False,
    ) -> Self: ...
    def fold_to_rate(self, rate: float) -> bool: ...
    @property
    def _part_kinds(self) -> frozenset[str]: ...
    def _check_comparable(self, sample: object) -> None: ...

@final
class WindowFilter(NativeFilter):
    def __new__(
        cls,
        capacity: float,
        rate: float = 0.01,
        *,
        periods: int | None = None,
        key_type: _DeclaredType | None = None,
        layout: Literal["blocked", "compact"] = "blocked",
        seed: int = 0,
        ignore_case: bool = False,
        trim: bool = False,
    ) -> Self: ...
    def advance(self) -> None: ...
    @property
    def periods(self) -> int | None: ...

@final
class CountingFilter(NativeFilter):
    def __new__(
        cls,
        capacity: float,
        rate: float = 0.01,
        *,
        key_type: _DeclaredType | None = None,
        layout: Literal["blocked", "compact"] = "blocked",
        seed: int = 0,
        ignore_case: bool = False,
        trim: bool = False,
    ) -> Self: ...
    def remove(self, key: _Key, /) -> bool: ...
    @overload
    def remove_many(self, keys: _Column, /) -> NDArray[bool_]: ...
    @overload
    def remove_many(self, keys: Iterable[_Key], /) -> list[bool]: ...
    def live_filter(self) -> BloomFilter: ...

@final
class _FileLock:
    @staticmethod
    def try_acquire(path: _Path) -> _FileLock | None: ...
    def save(self, filter: NativeFilter) -> None: ...
    def close(self) -> None: ...

@final
class GuavaFilter(Filter):
    def __new__(cls, capacity: float, rate: float = 0.01, *, key_type: _KeyType) -> Self: ...
    @staticmethod
    def from_bytes(data: Buffer, key_type: _KeyType) -> GuavaFilter: ...
    @staticmethod
    def load(path: _Path | _Readable, key_type: _KeyType) -> GuavaFilter: ...
    @property
    def key_type(self) -> _KeyType: ...

@final
class ParquetFilter(Filter):
    def __new__(cls, capacity: float, rate: float = 0.01, *, key_type: _KeyTypeOrFloat) -> Self: ...
    @staticmethod
    def from_bytes(data: Buffer, key_type: _KeyTypeOrFloat) -> ParquetFilter: ...
    @staticmethod
    def load(path: _Path | _Readable, key_type: _KeyTypeOrFloat) -> ParquetFilter: ...
    @property
    def key_type(self) -> _KeyTypeOrFloat: ...

@final
class SparkFilter(Filter):
    def __new__(
        cls, capacity: float, rate: float = 0.01, *, key_type: _KeyType, version: Literal[1, 2] = 2
    ) -> Self: ...
    @staticmethod
    def from_bytes(data: Buffer, key_type: _KeyType) -> SparkFilter: ...
    @staticmethod
    def load(path: _Path | _Readable, key_type: _KeyType) -> SparkFilter: ...
    @property
    def key_type(self) -> _KeyType: ...

@final
class SparkJoinFilter(Filter):
    def __new__(
        cls,
        capacity: float,
        rate: float = 0.01,
        *,
        key_type: _KeyTypeOrFloat,
        version: Literal[1, 2] = 2,
    ) -> Self: ...
    @staticmethod
    def from_bytes(data: Buffer, key_type: _KeyTypeOrFloat) -> SparkJoinFilter: ...
    @staticmethod
    def load(path: _Path | _Readable, key_type: _KeyTypeOrFloat) -> SparkJoinFilter: ...
    @property
    def key_type(self) -> _KeyTypeOrFloat: ...

@final
class Bip37Filter(Filter):
    def __new__(
        cls,
        capacity: float,
        rate: float = 0.01,
        *,
        tweak: int,
        update: Literal["none", "all", "pubkey_only"] = "none",
    ) -> Self: ...
    @staticmethod
    def from_bytes(data: Buffer) -> Bip37Filter: ...
    @staticmethod
    def load(path: _Path | _Readable) -> Bip37Filter: ...
