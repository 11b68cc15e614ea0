"""Each kind of key in its ordinary form, and the interfaces that build and probe filters."""

import contextlib
import ctypes
import datetime as dt
import functools
import hashlib
import ipaddress
import itertools
import os
import subprocess
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pytest

from bloomline import BloomFilter

RUST, COMMAND = os.environ.get("BLOOMLINE_RUST_PEER"), os.environ.get("BLOOMLINE_COMMAND")
C_LIBRARY = os.environ.get("BLOOMLINE_C_LIBRARY")
needs_peers = pytest.mark.skipif(
    not (RUST and COMMAND and C_LIBRARY), reason="run through scripts/check/python"
)

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.timezone.utc)
MICROSECOND = dt.timedelta(microseconds=1)


@dataclass(frozen=True)
class Kind:
    """`value` makes Python's nth key. `text` is its line in a file, and `peer` for Rust."""

    value: Callable[[int], Any]
    key_type: str | None = None
    text: Callable[[Any], str] | None = str
    peer: Callable[[Any], Any] = str


def digest(index):
    return hashlib.md5(str(index).encode()).digest()


KINDS = {
    "text": Kind(lambda n: f"clé {n} {'x' * (n % 70)}.", "text"),
    "domain": Kind(lambda n: f"ads{n}.example.com", "domain"),
    "int32": Kind(lambda n: (n - 3000) * 7919, "int32"),
    "int64": Kind(lambda n: (n - 3000) * 3**30, "int64"),
    "float32": Kind(lambda n: np.float32(n / 10)),
    "float64": Kind(lambda n: n / 7),
    "decimal": Kind(lambda n: Decimal(n * 7).scaleb(-2), peer=lambda price: int(price * 100)),
    "bool": Kind(
        lambda n: n % 4 < 2,
        text=lambda flag: str(flag).lower(),
        peer=lambda flag: str(flag).lower(),
    ),
    "bytes": Kind(digest, "hex", bytes.hex, lambda digest: int(digest.hex(), 16)),
    "uuid": Kind(lambda n: uuid.UUID(bytes=digest(n)), "hex", peer=int),
    "date": Kind(
        lambda n: EPOCH.date() + dt.timedelta(n), "time", peer=lambda day: (day - EPOCH.date()).days
    ),
    "instant": Kind(
        lambda n: EPOCH + n * 98_765_432_101 * MICROSECOND,
        "time",
        dt.datetime.isoformat,
        lambda instant: (instant - EPOCH) // MICROSECOND,
    ),
    "span": Kind(lambda n: dt.timedelta(seconds=n), text=None, peer=lambda span: span.seconds),
    "address": Kind(lambda n: ipaddress.ip_address(digest(n)[: 4 if n % 3 else 16]), "ip"),
    "nested": Kind(lambda n: (n, (str(n), n + 1)), text=None, peer=lambda row: row[0]),
    "incomplete": Kind(lambda n: (n, None), text=None, peer=lambda row: row[0]),
}


class Refused(Exception):
    """An interface would not take the keys, and said why."""


def run(arguments, lines=()):
    text = "".join(f"{line}\n" for line in lines)
    done = subprocess.run(arguments, input=text, encoding="utf-8", capture_output=True, check=False)
    if done.returncode == 2:
        raise Refused(done.stderr)
    # The command's status is 1 when nothing matches.
    assert done.returncode == 0 or (done.returncode, done.stderr) == (1, ""), done.stderr
    return done.stdout


@dataclass(frozen=True)
class Peer:
    """Rust's own values, or Arrow's columns."""

    name: str

    def has(self, kind):
        return (self.name, kind) != ("arrow", "address")

    def build(self, path, kind, keys, key_type=None):
        self.call("build", path, kind, keys, *filter(None, [key_type]))

    def query(self, path, kind, keys):
        return [digit == "1" for digit in self.call("query", path, kind, keys).strip()]

    def call(self, verb, path, kind, keys, *more):
        return run([RUST, self.name, verb, path, kind, *more], map(KINDS[kind].peer, keys))


class Python:
    name = "python"

    def has(self, kind):
        return True

    def build(self, path, kind, keys, key_type=None):
        built = BloomFilter(len(keys), 0.01, key_type=key_type)
        self.call(built.update, keys)
        built.save(path)

    def query(self, path, kind, keys):
        loaded = BloomFilter.load(path)
        found = self.call(loaded.contains_many, keys)
        assert [key in loaded for key in keys] == found
        return found

    def call(self, method, keys):
        try:
            return method(keys)
        except (TypeError, ValueError) as error:
            raise Refused(error) from error


class Command:
    name = "command"

    def has(self, kind):
        return KINDS[kind].text is not None

    def build(self, path, kind, keys, key_type=None):
        options = ["-n", str(len(keys)), *(["--type", key_type] if key_type else [])]
        run([COMMAND, "build", "-o", path, *options], map(KINDS[kind].text, keys))

    def query(self, path, kind, keys, *options):
        lines = list(map(KINDS[kind].text, keys))
        printed = set(run([COMMAND, "query", path, *options], lines).splitlines())
        return [line in printed for line in lines]


@functools.cache
def c_library():
    library = ctypes.CDLL(C_LIBRARY)
    library.bloomline_last_error.restype = ctypes.c_char_p
    return library


def call_c(name, *arguments):
    """Integers go as `size_t`, and NumPy's arrays as pointers."""

    def convert(value):
        if isinstance(value, np.ndarray):
            return value.ctypes
        return ctypes.c_size_t(value) if isinstance(value, int) else value

    if getattr(c_library(), f"bloomline_{name}")(*map(convert, arguments)):
        raise Refused(c_library().bloomline_last_error().decode())


class COptions(ctypes.Structure):
    _fields_ = (
        ("capacity", ctypes.c_size_t),
        ("unset_before", ctypes.c_uint64 * 4),
        ("key_type", ctypes.c_char_p),
        ("unset_after", ctypes.c_uint64 * 8),
    )


C_NUMBERS = {"int32": "i32", "int64": "i64", "float32": "f32", "float64": "f64"}
C_STRINGS = {"text": "text", "domain": "text", "bytes": "bytes"}


class C:
    """The C library's batches of its own types."""

    name = "c"

    def has(self, kind):
        return kind in C_NUMBERS | C_STRINGS

    def build(self, path, kind, keys, key_type=None):
        options = COptions(capacity=len(keys), key_type=key_type and key_type.encode())
        with self.opened("new_with", ctypes.byref(options)) as built:
            self.call("insert", built, kind, keys)
            call_c("save", built, bytes(path))

    def query(self, path, kind, keys):
        bitmap = np.zeros(len(keys) // 64 + 1, "<u8")
        with self.opened("load", bytes(path)) as loaded:
            self.call("contains", loaded, kind, keys, bitmap, None)
        bits = np.unpackbits(bitmap.view(np.uint8), count=len(keys), bitorder="little")
        return bits.astype(bool).tolist()

    @contextlib.contextmanager
    def opened(self, name, argument):
        handle = ctypes.c_void_p()
        call_c(name, argument, ctypes.byref(handle))
        try:
            yield handle
        finally:
            c_library().bloomline_free(handle)

    def call(self, verb, handle, kind, keys, *outputs):
        if kind in C_NUMBERS:
            form, arrays = C_NUMBERS[kind], [np.array(keys, kind)]
        else:
            if kind == "uuid":
                kind, keys = "bytes", [key.bytes for key in keys]
            keys = keys if kind == "bytes" else [key.encode() for key in keys]
            offsets = np.array([0, *itertools.accumulate(map(len, keys))], np.int32)
            form, arrays = C_STRINGS[kind], [b"".join(keys), int(offsets[-1]), offsets]
        call_c(f"{verb}_{form}_batch", handle, *arrays, len(keys), *outputs)


def arrow_column(kind, keys):
    """The column starts at an offset, which the C data interface passes on."""
    keys = [keys[-1], *keys]
    if kind == "uuid":
        return pa.array([key.bytes for key in keys], pa.uuid())[1:]
    types = {
        "int32": pa.int32(),
        "nested": pa.struct({"a": pa.int64(), "b": pa.struct({"c": pa.utf8(), "d": pa.int64()})}),
        "incomplete": pa.struct({"a": pa.int64(), "b": pa.int64()}),
    }
    return pa.array(keys, types.get(kind))[1:]


class CArrow(C):
    """The C library, given pyarrow's columns."""

    name = "c-arrow"

    def has(self, kind):
        return kind != "address"

    def call(self, verb, handle, kind, keys, *outputs):
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        schema, array = arrow_column(kind, keys).__arrow_c_array__()
        structs = pointer(array, b"arrow_array"), pointer(schema, b"arrow_schema")
        call_c(f"{verb}_arrow", handle, *structs, ctypes.c_bool(kind == "incomplete"), *outputs)


LIBRARIES = [Peer("rust"), Peer("arrow"), Python(), C(), CArrow()]
SHELL = Command()
INTERFACES = [*LIBRARIES, SHELL]
