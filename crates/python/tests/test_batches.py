"""Every kind of batch does what its keys would do one at a time."""

import datetime as dt
import hashlib
import math
import tracemalloc
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bloomline import BloomFilter, CountingFilter, WindowFilter

NAN = math.nan
NOON = dt.datetime(2020, 1, 2, 12)
DAY = dt.date(2020, 1, 2)
WORDS = ["a", "", "é🌸", "a", "a\0b", "a word longer than twelve bytes"]
ID = uuid.UUID(int=7)
PERIODS = pd.Categorical(pd.period_range("2020", periods=1))
SECOND = dt.timedelta(seconds=1)


def check(batch, expected):
    """`expected` holds the batch's keys, with None for a missing value."""
    capacity = max(100, len(expected))
    # The window is short, so that its bits show the order of the keys.
    window = WindowFilter(max(2, len(expected) // 2), 1e-6)
    for empty in (BloomFilter(capacity, 1e-6), window, CountingFilter(capacity, 1e-6)):
        one_by_one, updated, marked, half = (empty.copy() for _ in range(4))
        new = [one_by_one.add(key) for key in expected]
        updated.update(batch)
        assert list(marked.add_many(batch)) == new
        assert updated == marked == one_by_one

        half.update([0, "", *expected[::2]])
        found = [key in half for key in expected]
        assert list(half.contains_many(batch)) == found

    assert all(updated.remove_many(batch))
    assert updated == empty
    one_by_one = half.copy()
    assert list(half.remove_many(batch)) == [one_by_one.remove(key) for key in expected]
    assert half == one_by_one


def unaligned(values):
    array = np.frombuffer(bytearray(8 * len(values) + 1), np.int64, offset=1)
    array[:] = values
    return array


NUMPY = {
    "unaligned": (unaligned([1, 2, 3]), [1, 2, 3]),
    "broadcast": (np.broadcast_to(7, 3), [7, 7, 7]),
    "empty": (np.array([]), []),
    "largest": (np.array([2**64 - 2], np.uint64), [2**64 - 2]),
    "floats": (np.array([NAN, -0.0, 0.5, 0.0]), [NAN, 0, 0.5, 0]),
    "longdouble": (np.array([0.5, 3], np.longdouble), [0.5, 3]),
    "text": (np.array(WORDS), WORDS),
    "swapped text": (np.array(WORDS, ">U40")[::-1], WORDS[::-1]),
    "surrogate": (np.array(["a", "\udcff"]), ["a", "\udcff"]),
    "bytes": (np.array([b"a", b"", b"\xff\0b"]), [b"a", b"", b"\xff\0b"]),
    "raw": (np.array([b"a\0"], "V2"), [b"a\0"]),
    "strings": (np.array(["a", NAN], np.dtypes.StringDType(na_object=NAN)), ["a", None]),
    "objects": (np.array([1, "a", None, NAN], object), [1, "a", None, NAN]),
    "days": (np.array([DAY, None], "M8[D]"), [DAY, None]),
    "instants": (np.array([NOON, None], ">M8[ns]"), [NOON, None]),
    "spans": (np.array([1000, "NaT"], "m8[ms]"), [SECOND, None]),
    "masked": (np.ma.array([1, 2, 3], mask=[0, 1, 0]), [1, None, 3]),
    "masked text": (np.ma.array(["a", "b"], mask=[1, 0]), [None, "b"]),
    "masked objects": (np.ma.array(["a", 2], object, mask=[1, 0]), [None, 2]),
    "no records": (np.zeros(0, "i1,i8"), []),
    "no text records": (np.zeros(0, "i1,U2"), []),
    "one record": (np.ones(1, "i1,i8"), [(1, 1)]),
    "nested records": (np.array([(1, (2, "a"))], [("a", "i1"), ("b", "i1,O")]), [(1, (2, "a"))]),
    "masked records": (np.ma.array([(1, 2)], "i1,i1", mask=[(0, 1)]), [(1, None)]),
    "records": (np.array([(1, "a"), (2, "b")], "i4,U1"), [(1, "a"), (2, "b")]),
}

PANDAS = {
    "integers": (pd.Series([3, 1, 3], index=[7, 8, 9]), [3, 1, 3]),
    "floats": (pd.Series([0.5, NAN]), [0.5, None]),
    "nullable": (pd.Series([2**62 + 1, None], dtype="Int64"), [2**62 + 1, None]),
    "flags": (pd.Series([True, None], dtype="boolean"), [True, None]),
    "text": (pd.Series([*WORDS, None]), [*WORDS, None]),
    "python text": (pd.Series(["\udcff", None], dtype="string[python]"), ["\udcff", None]),
    "mixed": (pd.Series([DAY, NOON, NAN, (1, 2)], dtype=object), [DAY, NOON, None, (1, 2)]),
    "categories": (pd.Series(pd.Categorical(["b", None], ["unused", "b"])), ["b", None]),
    "mixed categories": (pd.Categorical([1, "a", None]), [1, "a", None]),
    "instants": (pd.Series([NOON, None]), [NOON, None]),
    "zoned": (pd.Series([NOON, None]).dt.tz_localize("UTC").dt.tz_convert("Japan"), [NOON, None]),
    "sparse": (pd.Series([NAN, 2], dtype="Sparse[float]"), [None, 2]),
    "arrow": (pd.Series([1, None], dtype="int8[pyarrow]"), [1, None]),
    "index": (pd.Index([0.5, NAN]), [0.5, None]),
    "range": (pd.RangeIndex(3), [0, 1, 2]),
    "levels": (pd.MultiIndex.from_tuples([(1, "a"), (2, "b")]), [(1, "a"), (2, "b")]),
    "levels with a gap": (
        pd.MultiIndex.from_tuples([(2**53 + 1, "a"), (None, "b")]),
        [(2**53 + 1, "a"), (None, "b")],
    ),
    "one column": (pd.DataFrame({"a": [(1, 2), "x"]}), [(1, 2), "x"]),
    "nested frame": (pd.DataFrame({"a": [1, 2], "b": [(2, 3), None]}), [(1, (2, 3)), (2, None)]),
    "array": (pd.Series([0.5, NAN]).array, [0.5, None]),
    "frame": (
        pd.DataFrame({"a": [1, NAN], "b": ["x", "y"]}, index=[5, 9]),
        [(1, "x"), (None, "y")],
    ),
}

POLARS = {
    "integers": (pl.Series([1, None, 1]), [1, None, 1]),
    "wide": (pl.Series([2**100, None], dtype=pl.Int128), [2**100, None]),
    "floats": (pl.Series([NAN, None, 0.5]), [NAN, None, 0.5]),
    "text": (pl.Series([*WORDS, None]), [*WORDS, None]),
    "categories": (pl.Series(["b", None], dtype=pl.Categorical), ["b", None]),
    "decimals": (pl.Series([Decimal("1.50")]), [1.5]),
    "days": (pl.Series([DAY]), [DAY]),
    "times": (pl.Series([dt.time(1, 2)]), [dt.time(1, 2)]),
    "objects": (pl.Series([ID, None], dtype=pl.Object), [ID, None]),
    "nulls": (pl.Series([None, None]), [None, None]),
    "null field": (pl.Series([{"a": 1, "b": None}, None]), [(1, None), None]),
    "inner null field": (pl.Series([{"a": 1, "b": {"c": None, "d": 2}}]), [(1, (None, 2))]),
    "chunks": (pl.concat([pl.Series([1, 2]), pl.Series([2, 3])], rechunk=False), [1, 2, 2, 3]),
    "frame": (pl.DataFrame({"a": [1, 2], "b": ["x", None]}), [(1, "x"), (2, None)]),
}

PYARROW = {
    "sliced": (pa.array([9, 1, None, 3, 9])[1:4], [1, None, 3]),
    "floats": (pa.array([NAN, None]), [NAN, None]),
    "text": (pa.array([*WORDS, None]), [*WORDS, None]),
    "views": (pa.array(WORDS, pa.string_view()), WORDS),
    "dictionary": (pa.array(["x", "a", None, "a"]).dictionary_encode()[1:], ["a", None, "a"]),
    "uuids": (pa.array([ID.bytes], pa.uuid()), [ID]),
    "uuid dictionary": (pa.DictionaryArray.from_arrays([0], pa.array([ID.bytes], pa.uuid())), [ID]),
    "decimals": (pa.array([Decimal(7**80)], pa.decimal256(76, 2)), [7**80]),
    "instants": (pa.array([NOON], pa.timestamp("ms", "UTC")), [NOON]),
    "spans": (pa.array([SECOND]), [SECOND]),
    "chunks": (pa.chunked_array([[1, 2, 3], [], [None, 1]]), [1, 2, 3, None, 1]),
    "no chunks": (pa.chunked_array([], pa.int8()), []),
    "table": (pa.table({"a": [0, 1, 2], "b": ["w", "x", None]})[1:], [(1, "x"), (2, None)]),
    "struct": (pa.array([{"a": 0, "b": 0}, {"a": 1, "b": 2}, None])[1:], [(1, 2), None]),
}

CASES = {
    f"{library} {name}": case
    for library, cases in {"np": NUMPY, "pd": PANDAS, "pl": POLARS, "pa": PYARROW}.items()
    for name, case in cases.items()
}


@pytest.mark.parametrize("name", CASES)
def test_a_column_holds_the_keys_of_its_values(name):
    check(*CASES[name])
    assert BloomFilter().contains_many(CASES[name][0]).dtype == np.bool_


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", "?bBhHiIlLqQefd")
def test_numpy_numbers_of_any_width_order_and_stride(code, order):
    array = np.arange(-60, 60).astype(np.dtype(code).newbyteorder(order))
    for view in array, array[::-3], array.reshape(-1, 2)[:, 1]:
        check(view, view.tolist())


@pytest.mark.parametrize("length", [0, 1, 63, 65, 4095, 4096, 4097, 8192, 140_001])
def test_lengths_around_each_boundary(length):
    array = np.random.default_rng(length).integers(0, length + 1, length)
    keys = array.tolist()
    for batch in keys, tuple(keys), array, pa.chunked_array([keys[:3], keys[3:]], pa.int64()):
        check(batch, keys)


def test_a_long_strided_array_is_read_in_pieces():
    array = np.ma.masked_equal(np.arange(1_200_000) % 999_983, 5)[::2]
    check(array, array.tolist())


def test_digests_that_end_in_a_zero_are_refused_as_strings_and_found_as_raw_bytes():
    digests = [hashlib.sha1(str(number).encode()).digest() for number in range(20_000)]
    array, keys = np.array(digests, "S20"), BloomFilter(len(digests), 1e-6)
    with pytest.raises(ValueError, match="V20"):
        keys.update(array)
    keys.update(array.view("V20"))
    assert sum(digest.endswith(b"\0") for digest in digests) > 50
    assert all(keys.contains_many(digests))


def test_a_frame_whose_columns_are_cut_at_different_rows():
    ids = list(range(10_000))
    chunked = pd.arrays.ArrowExtensionArray(pa.chunked_array([ids[:5], ids[5:7000], ids[7000:]]))
    frame = pd.DataFrame({"a": chunked, "b": pd.Series(ids, dtype=object), "c": ids})
    check(frame, [(key, key, key) for key in ids])


def test_any_iterable_is_a_batch_and_gets_a_list():
    keys = BloomFilter(100, 1e-6)
    for batch in range(2), {2}, {3: "value"}, (key for key in [4]):
        keys.update(batch)
    assert keys.contains_many(iter(range(6))) == [True] * 5 + [False]


def test_an_iterator_may_use_the_filter_and_a_key_may_empty_its_list():
    keys = BloomFilter(100, 1e-6)
    keys.update(key for key in range(10) if keys.add(-key - 1) and key not in keys)
    assert all(keys.contains_many(range(-10, 10)))

    class Emptying(dt.date):
        def toordinal(self):
            batch.clear()
            return 1

    batch = [1, Emptying(2020, 1, 1), "gone"]
    assert keys.contains_many(batch) == [True, False]


def test_a_mask_selects_rows_in_each_library():
    keys = BloomFilter(100, 1e-6)
    keys.add(2)
    rows = {"id": [1, 2, None]}
    frame, polars_frame, table = pd.DataFrame(rows), pl.DataFrame(rows), pa.table(rows)
    assert frame[keys.contains_many(frame["id"])]["id"].tolist() == [2]
    assert polars_frame.filter(keys.contains_many(polars_frame["id"]))["id"].to_list() == [2]
    assert table.filter(keys.contains_many(table["id"]))["id"].to_pylist() == [2]


@pytest.mark.parametrize("wrap", [np.asarray, pd.Series, pl.Series, pa.array])
def test_a_column_is_not_copied(wrap):
    array = np.arange(1_000_000)
    column, keys = wrap(array), BloomFilter(len(array))
    keys.update(column)
    tracemalloc.start()
    keys.update(column)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 10


@pytest.mark.parametrize(
    ("batch", "error", "message"),
    [
        ("abc", TypeError, "a bare str is one key"),
        (b"abc", TypeError, "a bare bytes is one key"),
        (bytearray(b"abc"), TypeError, "one key"),
        (memoryview(b"abc"), TypeError, "one key"),
        (5, TypeError, "not iterable"),
        (np.zeros((2, 2)), ValueError, "this array has 2"),
        (np.array(5), ValueError, "this array has 0"),
        (np.array([1j]), TypeError, "complex"),
        (np.array([1], "m8[Y]"), TypeError, "no fixed length"),
        (pa.array([[1]]), TypeError, "List"),
        (pl.Series([[1]]), TypeError, "List"),
        (pd.Series(pd.period_range("2020", periods=1)), TypeError, "Period"),
        (pa.array(pd.period_range("2020", periods=1).array), TypeError, "pandas.period"),
        (PERIODS, TypeError, "Period"),
        (pa.array(PERIODS), TypeError, "pandas.period"),
        (pa.chunked_array([pa.array(PERIODS)]), TypeError, "pandas.period"),
        (pa.table({"id": [1], "year": pa.array(PERIODS)}), TypeError, "pandas.period"),
        (np.array([b"\xff\1\0", b"abc"], "S3"), ValueError, r'view\("V3"\)'),
        (np.array([b"\0\0", b"\xff\1", b"\1\1"], "S2"), ValueError, "final zero bytes"),
    ],
)
def test_a_bad_batch_is_refused(batch, error, message):
    keys = BloomFilter(10)
    for call in keys.update, keys.add_many, keys.contains_many:
        with pytest.raises(error, match=message):
            call(batch)
    assert keys.fill() == 0


def test_update_keeps_the_keys_before_an_error():
    def failing():
        yield from range(5000)
        raise OSError("the source failed")

    keys = BloomFilter(10_000)
    with pytest.raises(OSError, match="the source failed"):
        keys.update(failing())
    assert all(keys.contains_many(range(5000)))


def test_add_many_adds_nothing_when_a_later_chunk_is_unreadable():
    keys = BloomFilter(10, key_type="int64")
    with pytest.raises(ValueError, match="two"):
        keys.add_many(pa.chunked_array([["1"], ["two"]]))
    assert keys.fill() == 0


def test_add_many_adds_nothing_when_it_cannot_answer():
    def failing():
        yield pa.record_batch({"id": [1]})
        raise OSError("the source failed")

    keys = BloomFilter(10_000)
    with pytest.raises(TypeError):
        keys.add_many([*range(5000), object()])
    with pytest.raises(ValueError, match="the source failed"):
        keys.add_many(pa.RecordBatchReader.from_batches(pa.schema({"id": pa.int64()}), failing()))
    assert keys.fill() == 0


@pytest.mark.parametrize("row", [0, 1, 4095, 4096, 4097, 8199])
@pytest.mark.parametrize(("key_type", "other"), [(None, None), (None, "\ud800"), ("int64", "-7")])
def test_a_list_whose_keys_change_in_kind(row, key_type, other):
    batch = [other if number == row else number for number in range(8200)]
    listed, iterated = (BloomFilter(8200, 1e-9, key_type=key_type) for _ in range(2))
    assert listed.add_many(batch) == iterated.add_many(iter(batch)) == [True] * 8200
    assert (listed, listed.kinds) == (iterated, iterated.kinds)
    assert listed.contains_many([*batch, -1]) == [True] * 8200 + [False]
