"""Guava's, Parquet's, Spark's and Bitcoin's filters. The core's tests cover their formats."""

import json
import math
import pickle
import struct
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bloomline import (
    Bip37Filter,
    BloomFilter,
    GuavaFilter,
    ParquetFilter,
    SparkFilter,
    SparkJoinFilter,
)

GOLDEN = Path(__file__).resolve().parents[4] / "shared" / "golden"

SAMPLES = {
    "int32": [-(2**31), 7, 0],
    "int64": [2**63 - 1, 7, 0],
    "float32": [0.5, 7.0, 1.5],
    "float64": [0.1, 7.0, 1.5],
    "text": ["é", "", "c"],
    "bytes": [b"\xff", b"", b"c"],
}
MAKERS = [
    (partial(Bip37Filter, tweak=7), "bytes"),
    *(
        (partial(kind, key_type=key_type), key_type)
        for kind in (GuavaFilter, ParquetFilter, SparkFilter, SparkJoinFilter)
        for key_type in SAMPLES
        if "float" not in key_type or kind in (ParquetFilter, SparkJoinFilter)
    ),
]


@pytest.mark.parametrize(("make", "key_type"), MAKERS)
def test_every_call_of_every_kind(make, key_type, tmp_path):
    first, second, absent = SAMPLES[key_type]
    keys, other = make(100, 1e-6), make(100, 1e-6)
    assert [keys.add(first), keys.add(first)] == [True, False]
    other.update([second, None])
    both = keys | other
    assert (first in both, second in both, absent in both) == (True, True, False)
    assert both & keys == keys != other
    assert both.estimated_keys() > keys.estimated_keys() == pytest.approx(1, abs=0.5)
    assert repr(both).startswith(f"<{make.func.__name__} k=")

    batch = [first, None, second, first]
    arrow = pa.array(batch)
    for column in batch, arrow, arrow.dictionary_encode(), pl.Series(batch), pd.array(batch):
        keys.clear()
        assert list(keys.add_many(column)) == [True, False, True, False]
        assert list(other.contains_many(column)) == [False, False, True, False]
        assert keys == both

    both.save(tmp_path / "filter")
    stated = [key_type] if "key_type" in make.keywords else []
    assert make.func.load(tmp_path / "filter", *stated) == both
    assert pickle.loads(pickle.dumps(both)) == both
    with pytest.raises(ValueError, match="not a valid"):
        make.func.from_bytes(both.to_bytes()[:-1], *stated)


def test_a_column_of_another_width_holds_the_same_keys():
    keys = GuavaFilter(200_000, key_type="int32")
    keys.update(np.arange(200_000))
    assert 7 in keys
    assert keys.contains_many(np.arange(200_000, dtype=">u4")).all()
    assert not keys.contains_many(pa.nulls(2)).any()


@pytest.mark.parametrize(
    ("key_type", "batch", "error"),
    [
        ("int32", [1, 2**31], OverflowError),
        ("int32", pa.chunked_array([[1], [2**31]]), OverflowError),
        ("int64", np.array([2**63], np.uint64), OverflowError),
        ("int64", ["1"], TypeError),
        ("int64", [1.5], TypeError),
        ("int64", np.array([1.5]), TypeError),
        ("text", [1], TypeError),
        ("text", np.array([1]), TypeError),
    ],
)
def test_a_key_of_another_type_is_refused(key_type, batch, error):
    keys = GuavaFilter(10, key_type=key_type)
    for call in keys.add_many, keys.contains_many:
        with pytest.raises(error):
            call(batch)
    assert keys.fill() == 0


def test_the_key_type_must_be_stated_and_shared():
    with pytest.raises(TypeError, match="key_type"):
        GuavaFilter(10)
    with pytest.raises(ValueError, match="must be one of"):
        GuavaFilter(10, key_type="float64")
    for other in GuavaFilter(10, key_type="int32"), BloomFilter(10):
        with pytest.raises(ValueError, match=r"differ in (format|key type)"):
            GuavaFilter(10, key_type="int64") | other


def test_parquet_never_rules_out_an_equal_float():
    keys = ParquetFilter(10, key_type="float64")
    keys.add(-0.0)
    assert keys.contains_many([0.0, math.nan, 1.0]) == [True, True, False]


def test_options_reach_the_stored_bytes():
    assert SparkFilter(10, key_type="int64", version=1).to_bytes()[:4] == b"\0\0\0\1"
    assert Bip37Filter(10, tweak=258, update="all").to_bytes()[-5:] == b"\2\1\0\0\1"


READERS = {
    "int": ("int32", int),
    "long": ("int64", int),
    "float": ("float32", lambda line: struct.unpack(">f", bytes.fromhex(line))[0]),
    "double": ("float64", lambda line: struct.unpack(">d", bytes.fromhex(line))[0]),
    "string": ("text", str),
    "bytes": ("bytes", bytes.fromhex),
}
COMMON = ["int", "long", "string", "bytes"]


@pytest.mark.skipif(not GOLDEN.is_dir(), reason="the golden files are not beside the checkout")
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (Bip37Filter, "bip37/medium"),
        *((GuavaFilter, f"guava/s1-{key}-medium") for key in COMMON),
        *((ParquetFilter, f"parquet/sbbf-{key}-medium") for key in COMMON),
        *((SparkFilter, f"spark/v2-{key}-medium") for key in COMMON),
        *((SparkJoinFilter, f"spark/v2-sql-{key}") for key in READERS),
    ],
)
def test_the_real_programs_give_the_same_bytes_and_answers(kind, name):
    manifest = GOLDEN / f"{name}.json"
    case = json.loads(manifest.read_bytes())
    key_type, parse = READERS[case["key_type"]]
    inserted, probes = (
        map(parse, (manifest.parent / case[part]).read_bytes().decode().split("\n")[:-1])
        for part in ("keys", "probes")
    )
    path = manifest.parent / case["filter"]
    keys = kind.load(path) if kind is Bip37Filter else kind.load(path, key_type)
    assert keys.contains_many(probes) == [answer == "1" for answer in case["answers"]]
    keys.clear()
    keys.update(inserted)
    assert keys.to_bytes() == path.read_bytes()
