"""Sizing, growth, set operations and storage."""

import copy
import inspect
import math
import pickle
import sys
import warnings

import numpy as np
import pytest

from bloomline import BloomFilter, CapacityWarning

KINDS = [
    {"capacity": 1000},
    {"capacity": 1000, "rate": 1e-5, "layout": "compact", "seed": 2**64 - 1},
    {"capacity": 1000, "layout": "classic", "trim": True},
    {"capacity": 10, "growing": True},
    {},
]


def holding(keys, **options):
    filled = BloomFilter(**options)
    filled.update(keys)
    return filled


def test_add_says_whether_the_key_was_new():
    keys = BloomFilter(100, 1e-6)
    assert [keys.add(key) for key in ["a", "a", 1, 1.0, (1, 2), (1, 2)]] == [True, False] * 3
    assert "a" in keys
    assert "b" not in keys


def test_the_single_key_calls_are_ordinary_methods():
    keys = BloomFilter(10)
    assert list(inspect.signature(keys.add).parameters) == ["key"]
    assert "new" in keys.add.__doc__
    key = f"key {len(KINDS)}", 2**70
    before = [sys.getrefcount(part) for part in (keys, key, *key)]
    for part in [key, *key] * 50:
        keys.add(part)
        assert part in keys
        assert keys.__contains__(part) is True
    del part
    assert [sys.getrefcount(part) for part in (keys, key, *key)] == before
    with pytest.raises(TypeError):
        BloomFilter.add(set(), 1)


@pytest.mark.parametrize("options", [{"capacity": 100_000}, {}])
def test_the_rate_holds_and_the_estimates_follow(options):
    keys = holding(np.arange(100_000), rate=0.01, **options)
    measured = keys.contains_many(np.arange(1_000_000, 2_000_000)).mean()
    assert keys.is_growing == (not options)
    assert keys.contains_many(np.arange(100_000)).all()
    assert 0 < measured < 0.0105
    assert keys.current_rate() == pytest.approx(measured, rel=0.1)
    assert keys.estimated_keys() == pytest.approx(100_000, rel=0.02)
    assert 0 < keys.fill() < 0.6
    assert sys.getsizeof(keys) > keys.size_in_bytes > 100_000


@pytest.mark.parametrize(("capacity", "rate"), [(0, 0.01), (10, 0.6), (10, 0.99), (1e3, 0.01)])
def test_odd_parameters_work(capacity, rate):
    keys = BloomFilter(capacity, rate)
    assert (keys.capacity, keys.rate, keys.is_growing) == (capacity, rate, False)
    assert keys.add("a")
    assert "a" in keys


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *[({"capacity": 10, "rate": rate}, "rate is") for rate in [0, 1, -1, math.nan]],
        *[({"capacity": capacity}, "capacity is") for capacity in [-1, 0.5, 2**64, math.inf]],
        ({"capacity": 10**18}, "1000000000000000000"),
        ({"capacity": 500_000_000, "rate": 1e-12}, "lowest"),
        ({"growing": False}, "capacity"),
        ({"layout": "round"}, "blocked"),
    ],
)
def test_nonsense_parameters_are_errors(options, message):
    with pytest.raises(ValueError, match=message):
        BloomFilter(**options)


@pytest.mark.parametrize(
    "overfill",
    [
        lambda keys: [keys.add(key) for key in range(20_000)],
        lambda keys: [keys.add((key, key)) for key in range(1200)],
        lambda keys: keys.update(range(20_000)),
        lambda keys: [keys.add_many(np.arange(at, at + 10)) for at in range(0, 1200, 10)],
        lambda keys: [
            keys.__ior__(holding(range(at, at + 900), capacity=1000)) for at in (0, 900, 1800)
        ],
    ],
)
def test_a_fixed_filter_warns_once_past_its_capacity(overfill):
    keys = BloomFilter(1000)
    for _ in range(2):
        with pytest.warns(CapacityWarning, match="capacity of 1000") as caught:
            overfill(keys)
        assert [warning.filename for warning in caught] == [__file__]
        assert keys.current_rate() > 0.01
        keys.clear()


def test_the_warning_counts_the_keys_from_before_a_save():
    keys = BloomFilter.from_bytes(holding(range(900), capacity=1000).to_bytes())
    with pytest.warns(CapacityWarning):
        keys.update(range(900, 1300))


def test_a_warning_raised_as_an_error_loses_no_key():
    keys = BloomFilter(100)
    with pytest.raises(CapacityWarning):
        keys.update(range(10_000))
    assert all(keys.contains_many(range(10_000)))


@pytest.mark.parametrize("rate", [0.9, 0.1, 1e-4])
@pytest.mark.parametrize("capacity", [1, 10, 1000, 50_000])
def test_repeats_within_the_capacity_never_warn(capacity, rate):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(10):
            holding(np.tile(np.arange(capacity), 3), capacity=capacity, rate=rate, seed=seed)
    assert not caught


def test_union_and_intersection():
    ours, theirs = (holding(keys, capacity=100, rate=1e-6) for keys in ([1, 2], [2, 3]))
    assert ours | theirs == holding([1, 2, 3], capacity=100, rate=1e-6)
    assert (ours & theirs).contains_many([1, 2, 3]) == [False, True, False]
    assert 3 not in ours
    same = ours
    ours |= theirs
    ours |= ours
    ours &= ours
    assert same.contains_many([1, 2, 3]) == [True] * 3
    ours &= theirs
    assert ours is same
    assert ours == theirs


def test_growing_filters_unite_but_do_not_intersect():
    ours, theirs = holding(range(10_000)), holding(range(10_000, 20_000))
    assert all((ours | theirs).contains_many(range(20_000)))
    with pytest.raises(ValueError, match="growing"):
        ours & theirs


def test_unlike_filters_do_not_merge():
    ours = BloomFilter(100)
    with pytest.raises(ValueError, match="differ in seed: 0 and 7"):
        ours |= BloomFilter(100, seed=7)
    with pytest.raises(TypeError):
        ours | {1}
    assert ours != {1}


@pytest.mark.parametrize("duplicate", [BloomFilter.copy, copy.copy, copy.deepcopy])
def test_a_copy_is_independent(duplicate):
    keys = holding(["a"], capacity=10)
    other = duplicate(keys)
    keys.clear()
    assert type(other) is BloomFilter
    assert "a" in other
    assert keys == BloomFilter(10)


def test_folding_keeps_every_key():
    keys = holding(range(1000), capacity=1_000_000)
    assert keys.fold_to_rate(0.01)
    assert keys.size_in_bytes < 3000
    assert all(keys.contains_many(range(1000)))
    with pytest.warns(CapacityWarning):
        keys.update(range(10_000))


def test_repr_shows_the_parameters():
    keys = BloomFilter(1000, 0.001, seed=7, trim=True)
    assert repr(keys) == (
        f"<BloomFilter capacity=1000 rate=0.001 seed=7 trim=True, {keys.size_in_bytes} bytes>"
    )
    assert "growing=True" in repr(BloomFilter())


@pytest.mark.parametrize("options", KINDS, ids=str)
def test_every_way_of_storing_gives_the_same_filter(options, tmp_path):
    keys, path = holding(range(1000), **options), tmp_path / "keys.bloom"
    keys.metadata = b"note"
    keys.save(path)
    assert path.read_bytes() == keys.to_bytes()
    for loaded in [
        BloomFilter.load(path),
        BloomFilter.load(str(path), mmap=True),
        *(BloomFilter.from_bytes(kind(keys.to_bytes())) for kind in (bytes, bytearray, memoryview)),
        *(pickle.loads(pickle.dumps(keys, protocol)) for protocol in range(6)),
    ]:
        assert loaded == keys
        assert (loaded.metadata, loaded.layout) == (b"note", options.get("layout", "blocked"))
        assert all(loaded.contains_many(range(1000)))


def test_writing_to_a_mapped_filter_leaves_its_file_alone(tmp_path):
    path = tmp_path / "keys.bloom"
    holding(["a"], capacity=100).save(path)
    mapped, reader = (BloomFilter.load(path, mmap=True) for _ in range(2))
    assert mapped.add("b")
    assert "b" not in BloomFilter.load(path)
    mapped.save(path)
    assert BloomFilter.load(path).contains_many(["a", "b"]) == [True, True]
    assert reader.contains_many(["a", "b"]) == [True, False]


def test_damage_is_an_error(tmp_path):
    whole, path = holding(["a"], capacity=10).to_bytes(), tmp_path / "keys.bloom"
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match=r"keys\.bloom"):
                BloomFilter.load(path, mmap=at % 2 == 1)
            with pytest.raises(ValueError, match=r"\w"):
                BloomFilter.from_bytes(damaged)


def test_a_missing_file_or_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.bloom"):
        BloomFilter.load(tmp_path / "absent.bloom")
    with pytest.raises(FileNotFoundError, match="absent"):
        BloomFilter(10).save(tmp_path / "absent" / "keys.bloom")
