"""Which values are keys, and which of them are one key."""

import datetime as dt
import enum
import ipaddress
import math
import random
import struct
import uuid
from collections import namedtuple
from decimal import Decimal, localcontext
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from bloomline import BloomFilter

UTC = dt.timezone.utc
INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))
OTHER_NAN = struct.unpack("<d", struct.pack("<Q", 0xFFF8_0000_0000_1234))[0]
Point = namedtuple("Point", "x y")
Five = enum.IntEnum("Five", {"FIVE": 5})


class Text(str):
    __slots__ = ()

    def __hash__(self):
        raise AssertionError("hash() must not be called")


class Day(dt.date):
    pass


# Each row is one key, and no two rows are.
GROUPS = [
    [0, 0.0, -0.0, False, Decimal("-0.00"), Decimal("0E+50"), np.False_, np.float16(-0.0)],
    [1, True, 1.0, Decimal("1.000"), np.True_, np.uint8(1)],
    [5, Five.FIVE, np.int8(5), np.uint64(5), np.float32(5), np.longdouble(5), Decimal("0.5e1")],
    [-7, -7.0, Decimal(-7), np.int16(-7)],
    [0.5, Decimal("0.50"), np.float16(0.5), np.float64(0.5), Decimal("0.5" + "0" * 60)],
    [0.1, Decimal.from_float(0.1), np.longdouble(0.1)],
    [Decimal("0.1"), Decimal("0.10")],
    [np.float32(0.1), float(np.float32(0.1))],
    [2**63, float(2**63), np.uint64(2**63), Decimal(2**63)],
    [2**64, float(2**64), Decimal(2**64)],
    [-(2**127), -float(2**127)],
    [2**200, float(2**200), Decimal(2**200)],
    [-(2**200), -float(2**200), Decimal(-(2**200))],
    [2**200 + 1, Decimal(2**200 + 1)],
    [10**5000, Decimal("1e5000"), Decimal(10**5000)],
    [Decimal("1e999999999999"), Decimal("10e999999999998")],
    [math.nan, OTHER_NAN, Decimal("NaN"), Decimal("-sNaN7"), np.float32("nan")],
    [math.inf, Decimal("Infinity"), np.float16("inf"), np.longdouble("inf")],
    [-math.inf, Decimal("-Infinity")],
    ["", b"", np.str_("")],
    ["ab", b"ab", bytearray(b"ab"), memoryview(b"xab")[1:], Text("ab"), np.bytes_(b"ab")],
    ["5", np.str_("5"), np.void(b"5")],
    ["é🌸", "é🌸".encode()],
    ["a\0", b"a\0", np.bytes_(b"a\0")],
    ["\udcff", Text("\udcff")],
    ["x" * 100 * 1024, b"x" * 100 * 1024],
    [b"\xff\xfe"],
    [uuid.UUID(int=258), bytes(14) + b"\1\2"],
    [
        dt.date(2020, 1, 1),
        Day(2020, 1, 1),
        dt.datetime(2020, 1, 1),
        dt.datetime(2020, 1, 1, 5, 30, tzinfo=INDIA),
        pd.Timestamp("2020-01-01 01:00", tz="Europe/Paris"),
        np.datetime64("2020"),
        np.datetime64("2020-01-01"),
        np.datetime64("2020-01-01", "ns"),
    ],
    [pd.Timestamp("2020-01-01") + pd.Timedelta(1), np.datetime64("2020-01-01T00:00:00.000000001")],
    [dt.datetime(1, 1, 1, 0, 0, 0, 7), np.datetime64("0001-01-01T00:00:00.000007")],
    [dt.datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC), np.datetime64(10**12, "ps")],
    [
        dt.timedelta(minutes=90),
        dt.time(1, 30),
        dt.time(7, tzinfo=INDIA),
        pd.Timedelta("90min"),
        np.timedelta64(9, "10m"),
    ],
    [dt.timedelta(microseconds=-1), np.timedelta64(-1000, "ns")],
    [dt.timedelta(days=999_999_999), np.timedelta64(999_999_999, "D")],
    [pd.Timedelta(5), np.timedelta64(5, "ns")],
    [None, pd.NA, pd.NaT, np.datetime64("NaT", "s"), np.ma.masked, (None,)],
    [(1, None), (1.0, pd.NA)],
    [(None, 1)],
    [ipaddress.ip_address("10.0.0.1"), ipaddress.ip_address("::ffff:10.0.0.1")],
    [ipaddress.ip_address("fe80::1"), ipaddress.ip_address("fe80::1%eth0")],
    [("a", ("b", 443))],
    [("b", ("a", 443))],
    [tuple(range(9)), tuple(map(Decimal, range(9)))],
    [()],
    [(1, "a"), Point(1.0, b"a"), np.array([(1, "a")], "i4,U1")[0]],
    [("a", 1)],
    [("ab", "c")],
    [("a", "bc")],
    [(1, (2, 3)), (True, Point(2, Decimal(3)))],
    [(1, 2, 3)],
]


def stored(key):
    keys = BloomFilter(10, 1e-9)
    keys.add(key)
    return keys


@pytest.mark.parametrize("group", GROUPS, ids=range(len(GROUPS)))
def test_equal_values_are_one_key(group):
    for key in group:
        keys = BloomFilter(10, 1e-9)
        keys.update([key])
        assert keys == stored(key) == stored(group[0]), repr(key)
        assert all(other in keys for other in group)


def test_unequal_values_are_different_keys():
    firsts = [group[0] for group in GROUPS]
    assert all(BloomFilter(len(firsts), 1e-9).add_many(firsts))


def test_any_float_is_its_decimal_and_its_integer():
    generator = random.Random(1)
    for _ in range(200):
        value = math.ldexp(generator.uniform(-1, 1), generator.randint(-1074, 1023))
        assert stored(value) == stored(Decimal(value))
        assert (stored(value) == stored(int(value))) == (value == int(value))


def test_integers_on_each_side_of_every_power_of_two():
    for bits in range(131):
        for value in 2**bits - 1, 2**bits, 2**bits + 1:
            assert stored(value) == stored(Decimal(value))
            assert stored(-value) == stored(Decimal(-value))


def test_decimals_ignore_the_context():
    with localcontext() as context:
        context.prec = 2
        assert stored(Decimal(7**90)) == stored(7**90)


@pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="longdouble is a double here")
def test_a_long_double_keeps_all_its_bits():
    assert stored(np.longdouble(2**62) + 1) == stored(2**62 + 1)
    assert stored(np.longdouble(2**62) + 0.5) == stored(Decimal(f"{2**62}.5"))
    assert stored(np.longdouble(2) ** 2000) == stored(2**2000)


@pytest.mark.parametrize(
    ("key", "named"),
    [
        ([1], "list"),
        (frozenset(), "frozenset"),
        (object(), "object"),
        (1j, "complex"),
        (np.complex64(1), "complex64"),
        (Fraction(1, 3), "Fraction"),
        ((1, [2]), "list"),
        (np.timedelta64(1, "M"), "no fixed length"),
        (pd.Period("2020"), "Period"),
        (ipaddress.ip_network("10.0.0.0/8"), "update"),
        (ipaddress.ip_network("::/0"), "not one address"),
        (ipaddress.ip_interface("10.0.0.1/8"), r"\.ip"),
        (ipaddress.ip_interface("::1/64"), r"\.ip"),
    ],
)
def test_any_other_type_is_refused_by_name(key, named):
    keys = BloomFilter(10)
    for call in keys.add, keys.__contains__, lambda key: keys.update([key]):
        with pytest.raises(TypeError, match=named):
            call(key)
    assert keys.fill() == 0


def test_a_network_is_a_batch_of_its_addresses():
    keys = BloomFilter(256, 1e-9, key_type="ip")
    keys.update(ipaddress.ip_network("10.0.0.0/24"))
    assert keys.contains_many(["10.0.0.255", "10.0.1.0"]) == [True, False]


def test_a_text_rule_leaves_addresses_and_uuids_alone():
    keys = BloomFilter(10, 1e-9, ignore_case=True)
    keys.update([ipaddress.ip_address("10.0.0.65"), uuid.UUID(int=65)])
    assert not any(keys.contains_many([ipaddress.ip_address("10.0.0.97"), uuid.UUID(int=97)]))


def test_very_long_numbers():
    assert (
        stored(10**400_000) == stored(Decimal("1e400000")) == stored(Decimal("1" + "0" * 400_000))
    )
    assert stored(Decimal("-" + "1" * 20_000)) == stored(-(10**20_000 // 9))
    assert stored(Decimal("0." + "0" * 60)) == stored(0)
    for number in Decimal("7" * 1_000_001), 1 << 3_400_000:
        with pytest.raises(ValueError, match="at most 1000000"):
            stored(number)


def test_endless_nesting_is_an_error():
    key = ()
    for _ in range(100_000):
        key = (1, key)
    with pytest.raises(RecursionError, match="100 deep"):
        BloomFilter(10).add(key)


def test_the_text_rule_applies_to_every_kind_of_text():
    keys = BloomFilter(10, 1e-9, ignore_case=True, trim=True)
    keys.update([" Alice\n", (1, "BOB ")])
    keys = BloomFilter.from_bytes(keys.to_bytes())
    assert (keys.ignore_case, keys.trim) == (True, True)
    assert all(key in keys for key in ["ALICE", b"alice ", Text("aLICE"), (1, " bob")])
    assert keys.contains_many(np.array(["ALICE ", "carol"])).tolist() == [True, False]
    assert keys.contains_many(pd.DataFrame({"id": [1], "name": ["Bob"]})).tolist() == [True]
