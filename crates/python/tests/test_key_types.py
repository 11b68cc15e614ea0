"""Declared types, and the kinds that a filter records."""

import datetime as dt
import hashlib
import ipaddress
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bloomline import BloomFilter

ID = uuid.UUID(int=0x41 << 64)
DIGEST = hashlib.sha1(b"password")

# Each type's key as a value and as text, and a key of a kind that it refuses.
TYPES = {
    "text": (b"alice", "alice", 2),
    "int32": (-7, "-7", dt.date.min),
    "int64": (101, "101", b"101"),
    "hex": (DIGEST.digest(), DIGEST.hexdigest().upper(), 101),
    "time": (dt.date(2020, 1, 2), "2020-01-02T01:00:00+01:00", 1.5),
    "ip": (ipaddress.ip_address("10.0.0.1"), "::ffff:10.0.0.1", 7),
    "domain": ("xn--bcher-kva.example", "Bücher.example.", 7),
}

BATCHES = [
    list,
    np.array,
    pd.Series,
    pl.Series,
    pa.array,
    lambda keys: pd.Series(keys, dtype=object),
]


@pytest.mark.parametrize("key_type", TYPES)
def test_text_is_read_as_the_declared_type(key_type):
    value, text, _ = TYPES[key_type]
    keys = BloomFilter(10, 1e-9, key_type=key_type)
    assert (keys.key_type, keys.kinds) == (key_type, set())
    assert [keys.add(value), keys.add(text), text in keys, (text,) in keys] == [
        True,
        False,
        True,
        True,
    ]
    for batch in BATCHES:
        from_text = keys.empty_like()
        from_text.update(batch([text]))
        assert from_text == keys
        assert list(keys.contains_many(batch([text]))) == [True]
        assert list(keys.add_many(batch([text]))) == [False]


def test_hex_digits_as_bytes_are_refused():
    keys, digits = BloomFilter(10, key_type="hex"), DIGEST.hexdigest().encode()
    for line in digits, digits + b"\n":
        for call in keys.add, keys.__contains__:
            with pytest.raises(ValueError, match="are hex digits"):
                call(line)
        for call in keys.update, keys.add_many, keys.contains_many:
            for batch in BATCHES:
                with pytest.raises(ValueError, match="are hex digits"):
                    call(batch([line]))
    assert keys.fill() == 0


@pytest.mark.parametrize("key_type", TYPES)
def test_another_kind_is_refused_with_the_way_out(key_type):
    keys, wrong = BloomFilter(10, key_type=key_type), TYPES[key_type][2]
    for call in keys.add, keys.__contains__:
        with pytest.raises(TypeError, match=f"key type is {key_type}, so it would miss .* build"):
            call(wrong)
    for call in keys.update, keys.add_many, keys.contains_many:
        for batch in [
            *(batch([wrong]) for batch in BATCHES),
            pd.DataFrame({"a": ["1"], "b": [(1, 2)]}),
        ]:
            with pytest.raises(TypeError, match=f"key type is {key_type}"):
                call(batch)
    assert (keys.fill(), keys.kinds) == (0, set())


def test_integers_for_a_filter_of_lines_name_the_commands_option():
    with pytest.raises(TypeError, match="--type int64"):
        BloomFilter(key_type="text").contains_many(pd.Series([1, 2]))


@pytest.mark.parametrize("key_type", [name for name in TYPES if name != "text"])
def test_text_that_is_not_of_the_type_is_a_value_error(key_type):
    keys, text = BloomFilter(10, key_type=key_type), "not / a key"
    for call, given in [
        (keys.add, text),
        (keys.__contains__, text),
        *((call, batch([text])) for call in (keys.update, keys.contains_many) for batch in BATCHES),
    ]:
        with pytest.raises(ValueError, match=text):
            call(given)
    assert keys.fill() == 0


@pytest.mark.parametrize(
    ("kind", "batches"),
    [
        (
            "text",
            [
                ["a"],
                ["\udcff"],
                [np.str_("a")],
                np.array(["a"]),
                np.array(["\udcff"]),
                pd.Categorical(["a"]),
            ],
        ),
        (
            "bytes",
            [
                [b"a"],
                [bytearray(1)],
                [memoryview(b"a")],
                np.array([b"a"]),
                np.zeros(1, "V4"),
                [np.void(b"a")],
            ],
        ),
        (
            "uuid",
            [
                [ID],
                pa.array([ID.bytes], pa.uuid()),
                pa.chunked_array([pa.array([ID.bytes], pa.uuid())]),
                pa.table({"id": pa.array([ID.bytes], pa.uuid())}),
                pa.table(
                    {"id": pa.DictionaryArray.from_arrays([0], pa.array([ID.bytes], pa.uuid()))}
                ),
                pd.Series([ID]),
            ],
        ),
        ("ip", [[ipaddress.ip_address("::1")]]),
        ("bool", [[True], [np.True_], np.array([True]), pd.array([True])]),
        (
            "integer",
            [[1], [2**100], [2**200], [np.uint8(1)], np.array([1], "u8"), pd.DataFrame({"a": [1]})],
        ),
        (
            "float32",
            [[np.float32(1)], [np.float16(1)], np.ones(1, "f4"), pl.Series([1], dtype=pl.Float32)],
        ),
        ("float64", [[1.0], [float("nan")], [np.float64(1)], np.ones(1)]),
        ("decimal", [[Decimal(1)], [Decimal("inf")], [Decimal(7**90)], pa.array([Decimal(1)])]),
        ("instant", [[dt.date.min], [pd.Timestamp(0)], np.zeros(1, "M8[D]")]),
        ("span", [[dt.time()], [dt.timedelta()], np.zeros(1, "m8[s]")]),
        ("missing", [[None], pd.Series([np.nan]), pa.nulls(1), pl.Series([None], dtype=pl.String)]),
        ("tuple", [[(1, "a")], pd.DataFrame({"a": [1], "b": [ID]}), np.zeros(1, "i1,i1")]),
    ],
)
def test_every_form_of_a_key_gives_its_kind(kind, batches):
    for batch in batches:
        keys = BloomFilter(10)
        keys.update(batch)
        assert keys.kinds == {kind}, repr(batch)
        if isinstance(batch, list):
            alone = BloomFilter(10)
            alone.add(batch[0])
            assert alone.to_bytes() == keys.to_bytes()


def test_an_empty_batch_has_no_kind():
    keys = BloomFilter(10, key_type="text")
    for batch in np.array([]), pd.Series([], dtype=float), pa.array([], pa.int8()):
        keys.update(batch)
        assert list(keys.contains_many(batch)) == []
    assert keys.kinds == set()


def test_with_no_declared_type_kinds_mix_as_in_a_set():
    keys = BloomFilter(10, 1e-9)
    keys.update([42, "alice"])
    assert (keys.key_type, keys.kinds) == (None, {"integer", "text"})
    assert "42" not in keys


def test_a_union_checks_the_types_and_keeps_the_declared_one():
    text, numbers, plain = (BloomFilter(10, key_type=name) for name in ("text", "int64", None))
    for keys, key in (text, "a"), (numbers, 1), (plain, 2):
        keys.add(key)
    for other in numbers, plain:
        with pytest.raises(ValueError, match="key type"):
            text | other
    assert (plain | numbers).contains_many(["1", "2"]) == [True, True]


def test_keys_hashed_before_a_union_declared_a_type_are_not_lost_silently():
    def texts():
        yield "1"
        keys.__ior__(BloomFilter(10, key_type="int64"))

    keys = BloomFilter(10)
    with pytest.raises(RuntimeError, match="repeat the call"):
        keys.update(texts())
    assert keys.fill() == 0


def test_a_uuid_in_a_frame_finds_its_bytes_under_a_text_rule():
    keys = BloomFilter(10, 1e-9, ignore_case=True)
    keys.add((1, ID.bytes))
    assert keys.contains_many(pd.DataFrame({"a": [1, 2], "b": [ID, ID]})).tolist() == [True, False]
