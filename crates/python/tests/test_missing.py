"""The missing value is one key, as in pandas, whose NaN may stand for it."""

import itertools
import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from bloomline import BloomFilter

NAN = math.nan

COLUMNS = {
    "float": pd.Series([1.5, NAN, 2.5]),
    "nullable": pd.Series([2**62 + 1, None, 2**62], dtype="Int64"),
    "text": pd.Series(["a", None, "b"]),
    "object": pd.Series(["a", None, 1], dtype=object),
    "object with NaN": pd.Series(["a", NAN, 1], dtype=object),
    "category": pd.Series(["a", None, "b"], dtype="category"),
    "time": pd.Series(pd.to_datetime(["2020", None, "2021"])),
}
PAIRS = list(itertools.combinations(COLUMNS, 2))


def frame_of(names, seed):
    rng = np.random.default_rng(seed)
    picked = {name: COLUMNS[name].take(rng.integers(0, 3, 12)) for name in names}
    return pd.DataFrame({name: column.reset_index(drop=True) for name, column in picked.items()})


def exact():
    return BloomFilter(100, 1e-9)


@pytest.mark.parametrize("key_type", [None, "text", "int64", "time"])
def test_it_is_found_only_once_added(key_type):
    keys = BloomFilter(10, 1e-9, key_type=key_type)
    assert keys.contains_many([None, pd.NA, NAN]) == [False] * 3
    assert keys.add_many([None, pd.NaT]) == [True, False]
    assert keys.contains_many([None, pd.NA, NAN]) == [True] * 3
    assert None in keys
    assert NAN in keys


@pytest.mark.parametrize("names", [(name,) for name in COLUMNS] + PAIRS, ids=str)
def test_the_recipes_keep_the_rows_that_pandas_keeps(names):
    for seed in range(3):
        left, right = frame_of(names, seed), frame_of(names, seed + 10)[:3]
        assert left[exact().add_many(left)].equals(left.drop_duplicates())

        keys = exact()
        keys.update(right)
        matched = left.reset_index().merge(right.drop_duplicates())["index"]
        assert left.index[keys.contains_many(left)].tolist() == sorted(matched)


@pytest.mark.parametrize("names", PAIRS, ids=str)
def test_a_frame_and_its_own_tuples_find_each_other(names):
    frame = frame_of(names, 0)
    tuples = list(frame.itertuples(index=False))
    for added, asked in itertools.permutations([frame, tuples]):
        keys = exact()
        keys.update(added)
        assert all(keys.contains_many(asked))
        assert all(row in keys for row in tuples)


def test_a_nan_is_found_between_pandas_numpy_and_lists():
    series = pd.Series([1.5, NAN])
    frame = pd.DataFrame({"a": series, "b": [1, 2]})
    for forms in [
        [series, series.to_numpy(), series.to_numpy("f4"), series.tolist(), pd.Index(series)],
        [
            frame,
            frame.to_records(index=False),
            [(1.5, 1), (NAN, 2)],
            pd.MultiIndex.from_frame(frame),
        ],
    ]:
        for added, asked in itertools.product(forms, repeat=2):
            keys = exact()
            keys.update(added)
            assert all(keys.contains_many(asked)), (added, asked)
            assert not any(exact().contains_many(asked))


def test_a_merge_on_nan_across_types():
    keys = exact()
    keys.update(pd.Series([1, None], dtype="Int64"))
    assert keys.contains_many(pd.Series([NAN, 1.0, 2.0])).tolist() == [True, True, False]


def test_a_filter_of_text_takes_pandas_nan_as_missing():
    names, keys = pd.Series(["a", None]), BloomFilter(10, 1e-9, key_type="text")
    assert [keys.add(name) for name in names] == [True, True]
    assert keys.kinds == {"text", "missing"}
    assert keys.contains_many(names).all()


def test_polars_keeps_nan_and_null_apart():
    series = pl.Series([NAN, None, NAN, None])
    assert exact().add_many(series).tolist() == series.is_first_distinct().to_list()


@pytest.mark.parametrize("key_type", ["int64", None])
def test_ids_that_a_gap_turned_into_floats_are_refused(key_type):
    ids = [1234567890123456789, None]
    keys, rounded = BloomFilter(10, 1e-9, key_type=key_type), pd.Series(ids)
    keys.add(ids[0])
    before = keys.copy()
    for batch in rounded, rounded.to_numpy(), rounded.to_frame(), rounded.astype("category"):
        for call in keys.update, keys.add_many, keys.contains_many:
            with pytest.raises(ValueError, match='dtype="Int64"'):
                call(batch)
    assert keys == before
    assert keys.contains_many(pd.Series(ids, dtype="Int64")).tolist() == [True, False]
    assert keys.contains_many(pd.Series([2**53 - 1, 1e300, None])).tolist() == [False] * 3


def test_rounded_ids_are_refused_in_a_row_and_after_dropna():
    frame = pd.DataFrame({"id": [1234567890123456789, None], "name": ["a", "b"]})
    rows = exact()
    rows.add((1234567890123456789, "a"))
    for keys, batch in (rows, frame), (BloomFilter(key_type="int64"), frame["id"].dropna()):
        with pytest.raises(ValueError, match="Int64"):
            keys.contains_many(batch)


def test_large_floats_that_are_not_rounded_ids_are_keys():
    keys = exact()
    keys.add(2**60)
    for batch in np.array([2.0**60]), pl.Series([2.0**60, None]), [2.0**60, NAN]:
        assert keys.contains_many(batch)[0]
