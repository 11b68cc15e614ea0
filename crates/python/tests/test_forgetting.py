"""WindowFilter and CountingFilter. `test_batches` runs every form of batch through both."""

import copy
import io
import os
import pickle
import random
import signal
import subprocess
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from bloomline import BloomFilter, CapacityWarning, CountingFilter, NativeFilter, WindowFilter

COMMAND = os.environ.get("BLOOMLINE_COMMAND")
CLASSES = [BloomFilter, WindowFilter, CountingFilter]
both = pytest.mark.parametrize("cls", [WindowFilter, CountingFilter])


@pytest.mark.parametrize("capacity", [1, 7, 1000])
@pytest.mark.parametrize("layout", ["blocked", "compact"])
def test_a_window_keeps_and_drops_keys_when_the_manual_says(capacity, layout):
    recent, added = WindowFilter(capacity, 1e-9, layout=layout), 0
    generator, size = random.Random(capacity), recent.size_in_bytes
    for _ in range(100):
        count = generator.randrange(1, 2 * capacity)
        recent.update(generator.choice([range, np.arange])(added, added + count))
        added += count
        assert all(recent.contains_many(range(max(0, added - capacity - 1), added)))
        assert not recent.contains_many(np.arange(added - 3 * -(-capacity // 2))).any()
    assert recent.size_in_bytes == size


def test_a_repeat_renews_its_key_and_ages_the_others():
    recent = WindowFilter(100, 1e-9)
    recent.update(["old", *["renewed"] * 150])
    recent.update(range(100))
    assert recent.contains_many(["old", "renewed"]) == [False, True]


def test_a_window_by_time_expires_only_by_advance():
    recent = WindowFilter(300, 1e-9, periods=3)
    for period in range(10):
        recent.update((period, key) for key in range(100))
        assert recent.contains_many((age, 0) for age in range(10)) == [
            period - 3 <= age <= period for age in range(10)
        ]
        recent.advance()
    assert (recent.periods, WindowFilter(300).periods) == (3, None)
    assert "periods=3" in repr(recent)
    with pytest.raises(ValueError, match="period"):
        WindowFilter(300).advance()


@pytest.mark.parametrize(
    "add", [lambda f, keys: f.update(keys), lambda f, keys: [*map(f.add, keys)]]
)
def test_a_crowded_period_warns_and_drops_no_key(add):
    recent = WindowFilter(24_000, periods=24)
    recent.advance()
    with pytest.warns(CapacityWarning, match=r"advance\(\) more often") as warned:
        add(recent, range(10_000))
    assert len(warned) == 1
    assert recent.is_overfull()
    assert all(recent.contains_many(range(10_000)))


def test_renewals_that_crowd_a_period_warn():
    recent = WindowFilter(4000, periods=4)
    for start in range(0, 4000, 1000):
        recent.update(range(start, start + 1000))
        recent.advance()
    with pytest.warns(CapacityWarning):
        assert not any(recent.add(key) for key in range(4000))


def test_turnover_neither_warns_nor_raises_the_rate():
    live = CountingFilter(1000)
    for start in range(0, 100_000, 500):
        live.update(np.arange(start, start + 500))
        if start:
            assert live.remove_many(np.arange(start - 500, start)).all()
    fresh = BloomFilter(1000)
    fresh.update(range(99_500, 100_000))
    assert live.live_filter() == fresh
    with pytest.warns(CapacityWarning, match="remove keys"):
        live.update(range(2000))


def test_a_mix_of_calls_never_loses_a_live_key():
    forms = [list, iter, np.array, pd.Categorical, pl.Series, pa.array]
    generator, live, counts = random.Random(1), CountingFilter(200, 0.1), Counter()
    for _ in range(500):
        added = generator.choices(range(200), k=generator.randrange(1, 40))
        live.update(generator.choice(forms)(added))
        counts += Counter(added)
        removed = generator.sample([*counts.elements()], generator.randint(1, len(added)))
        assert live.remove(removed[0])
        assert all(live.remove_many(generator.choice(forms)(removed[1:])))
        counts -= Counter(removed)
        assert all(live.contains_many(list(counts)))
    assert all(live.remove_many(counts.elements()))
    assert live == live.empty_like()


@pytest.mark.parametrize("rows", [50, 300_000])
@pytest.mark.parametrize(
    "form",
    [
        list,
        pa.array,
        pd.Categorical,
        lambda keys: pl.Series(keys, dtype=pl.Categorical),
        lambda keys: pa.chunked_array([keys[:7], keys[7:]]).dictionary_encode(),
    ],
)
@both
def test_each_repeat_and_each_gap_counts_in_its_place(cls, form, rows):
    keys = random.Random(rows).choices([None, *map(str, range(rows // 10))], k=rows)
    whole, one_by_one = cls(rows // 3), cls(rows // 3)
    whole.update(form(keys))
    for key in keys:
        one_by_one.add(key)
    assert whole == one_by_one


GOOD = [str(number) for number in range(10_000)]


@pytest.mark.parametrize(
    "batch",
    [
        [*GOOD, "x"],
        (*GOOD, object()),
        np.array([*GOOD, "x"], object),
        pa.chunked_array([GOOD, ["x"]]),
        pa.chunked_array([GOOD, ["x"]]).dictionary_encode(),
    ],
    ids=lambda batch: type(batch).__name__,
)
@both
def test_a_batch_that_is_refused_halfway_changes_nothing(cls, batch):
    keys = cls(20_000, key_type="int64")
    keys.update(GOOD)
    before = keys.copy()
    for call in ["update", "add_many"] + ["remove_many"] * (cls is CountingFilter):
        with pytest.raises((ValueError, TypeError), match=r'"x"|not a key type'):
            getattr(keys, call)(batch)
        assert keys == before


@both
def test_an_iterator_goes_on_after_its_bad_key(cls):
    keys, expected = (cls(20_000, key_type="int64") for _ in range(2))
    stream = iter([*GOOD, "x", *GOOD[:50]])
    with pytest.raises(ValueError, match='"x"'):
        keys.update(stream)
    keys.update(stream)
    expected.update(GOOD + GOOD[:50])
    assert keys == expected


def test_a_removal_that_is_refused_in_a_later_chunk_changes_nothing():
    live, key = CountingFilter(20_000, ignore_case=True), uuid.UUID(bytes=b"A" * 16)
    rows = pd.DataFrame({"a": 1, "b": pd.Series([*range(10_000), key], dtype=object)})
    live.update([(1, key.bytes), *((1, number) for number in range(10_000))])
    before = live.copy()
    with pytest.raises(TypeError, match="in the form that it was inserted in"):
        live.remove_many(rows)
    assert live == before


@pytest.mark.parametrize("call", ["update", "remove_many"])
def test_an_interrupt_leaves_all_of_a_batch_or_none(call):
    live, batch = CountingFilter(5_000_000, 0.1), np.arange(5_000_000)
    live.update(batch if call == "remove_many" else [])
    before, after = live.copy(), live.copy()
    getattr(after, call)(batch)

    def interrupted():
        signal.setitimer(signal.ITIMER_REAL, 0.005)
        getattr(live, call)(batch)
        while True:
            pass

    handler = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            interrupted()
    finally:
        signal.signal(signal.SIGALRM, handler)
    assert live in (before, after)


def test_threads_keep_exact_counts():
    live, ids = CountingFilter(20_000), np.arange(20_000)

    def churn(form):
        for _ in range(3):
            live.update(form(ids))
            assert all(live.contains_many(ids))
            assert all(map(live.remove, range(10_000)))
            assert all(live.remove_many(form(ids[10_000:])))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(churn, [np.array, np.ndarray.tolist, iter, pa.array]))
    assert live == live.empty_like()


def test_a_key_with_two_readings_is_removed_once():
    live = CountingFilter(100, 1e-9)
    live.update([np.nan, None, (1, np.nan), (1, None)])
    assert live.remove_many([np.nan, np.nan]) == [True, False]
    assert [live.remove((1, np.nan)) for _ in range(2)] == [True, False]
    assert live.contains_many([None, (1, None)]) == [True, True]


@pytest.mark.parametrize(
    ("options", "added", "removed"),
    [
        ({"key_type": "int64"}, "42", 42),
        ({"key_type": "hex"}, b"\xbe\xef", "BEEF"),
        ({"key_type": "domain"}, "Ads.Example.", "ads.example"),
        ({"key_type": "text"}, None, np.nan),
        ({"ignore_case": True, "trim": True}, " Alice", "ALICE"),
        ({}, 5, 5.0),
    ],
)
def test_a_key_is_removed_under_any_spelling(options, added, removed):
    live = CountingFilter(100, 1e-9, **options)
    live.update([added] * 3)
    assert live.remove(removed)
    assert live.remove_many([removed]) == [True]
    assert added in live
    assert live.remove_many(iter([removed] * 2)) == [True, False]
    assert not live.remove(removed)


def test_a_removal_of_the_wrong_kind_is_refused():
    with pytest.raises(TypeError, match="key type is text"):
        CountingFilter(100, key_type="text").remove(42)
    with pytest.raises(TypeError, match="one key, not a batch"):
        CountingFilter(100).remove_many("alice")


def test_a_union_of_full_windows_keeps_their_keys_and_warns():
    first, second = WindowFilter(10_000), WindowFilter(10_000)
    first.update(range(20_000))
    second.update(range(20_000, 40_000))
    with pytest.warns(CapacityWarning, match="merge fewer windows"):
        both = first | second
    assert all(both.contains_many([*range(10_000, 20_000), *range(30_000, 40_000)]))


def test_a_union_adds_counts_even_with_itself():
    live = CountingFilter(100, 1e-9)
    live.add("alice")
    live |= live
    live = live | live | live.copy()
    assert live.remove_many(["alice"] * 7) == [True] * 6 + [False]


def test_windows_merge_by_age():
    ours, theirs = (WindowFilter(100, 1e-9, periods=1) for _ in range(2))
    theirs.add("older")
    theirs.advance()
    ours.add("newer")
    merged = ours | theirs
    assert "older" in merged
    merged.advance()
    assert merged.contains_many(["older", "newer"]) == [False, True]


@both
def test_what_would_lose_keys_is_refused(cls):
    keys, plain = cls(1000), BloomFilter(1000)
    plain.add(1)
    for combine in (lambda: keys & keys, lambda: keys & keys.copy(), lambda: keys | plain):
        with pytest.raises(ValueError, match=r"kind|intersect"):
            combine()
    with pytest.raises(ValueError, match="classic"):
        cls(1000, layout="classic")


def test_a_plain_filter_takes_in_live_keys():
    live = CountingFilter(1000, key_type="text")
    live.metadata = b"ours"
    live.update(["alice", "bob"])
    live.remove("bob")
    shipped, merged = live.live_filter(), BloomFilter(1000) | live
    assert type(shipped) is type(merged) is BloomFilter
    assert (shipped.key_type, shipped.metadata) == ("text", b"ours")
    assert shipped.contains_many(["alice", "bob"]) == merged.contains_many(["alice", "bob"])
    assert shipped.size_in_bytes < live.size_in_bytes / 2


@both
def test_every_way_to_store_keeps_the_counts_and_ages(cls, tmp_path):
    keys, path = cls(100, 1e-9, key_type="text", seed=3, ignore_case=True), tmp_path / "keys"
    keys.update(["Alice"] * 70)
    keys.save(path)
    copies = [
        cls.load(path),
        cls.load(path, mmap=True),
        cls.load(io.BytesIO(keys.to_bytes())),
        NativeFilter.from_bytes(keys.to_bytes()),
        pickle.loads(pickle.dumps(keys)),
        copy.deepcopy(keys),
    ]
    with cls.edit(path) as edited:
        for each in [keys, edited, *copies]:
            each.update(map(str, range(90)))
            assert cls is WindowFilter or all(each.remove_many(["alice"] * 69))
    assert "alice" in keys
    assert all(type(each) is cls and each == keys for each in [cls.load(path), *copies])


@pytest.mark.parametrize("stored", CLASSES)
def test_a_class_opens_only_its_own_kind(stored):
    for asked in set(CLASSES) - {stored}:
        with pytest.raises(ValueError, match=f"open it through {stored.__name__}"):
            asked.from_bytes(stored(10).to_bytes())


@pytest.mark.skipif(not COMMAND, reason="run through scripts/check/python")
@both
def test_the_command_finds_the_keys_that_are_left(cls, tmp_path):
    keys = cls(10, 1e-9, key_type="int64")
    for key in range(30):
        keys.add(key)
        assert cls is WindowFilter or key >= 20 or keys.remove(key)
    keys.save(tmp_path / "keys")
    command = [COMMAND, "query", tmp_path / "keys"]
    assert subprocess.check_output(command, input="0\n20\n29\n", text=True) == "20\n29\n"
