"""Each kind of key in its ordinary form, and the four interfaces that build and probe filters."""

import datetime as dt
import hashlib
import ipaddress
import os
import subprocess
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pytest

from bloomline import BloomFilter

RUST, COMMAND = os.environ.get("BLOOMLINE_RUST_PEER"), os.environ.get("BLOOMLINE_COMMAND")
needs_peers = pytest.mark.skipif(not (RUST and COMMAND), reason="run through scripts/check/python")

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


LIBRARIES = [Peer("rust"), Peer("arrow"), Python()]
SHELL = Command()
INTERFACES = [*LIBRARIES, SHELL]
