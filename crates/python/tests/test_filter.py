"""Sizing, growth and set operations."""

import copy
import inspect
import math
import sys
import warnings

import numpy as np
import pytest

from bloomline import BloomFilter, CapacityWarning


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
    key = f"key {keys.capacity}", 2**70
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
        ({"key_type": "uuid"}, "hex"),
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
        assert keys.is_overfull()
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
    ours, theirs = holding(range(10_000)), holding(range(10_000, 11_000))
    assert all((ours | theirs).contains_many(range(11_000)))
    with pytest.raises(ValueError, match="growing"):
        ours & theirs


def test_a_union_of_many_growing_filters_holds_the_rate_or_is_refused():
    whole, merged = BloomFilter(), 0

    def merge_all():
        nonlocal whole, merged
        for _ in range(30):
            whole |= holding(np.arange(merged, merged + 20_000))
            merged += 20_000

    with pytest.raises(ValueError, match="capacity"):
        merge_all()
    assert whole.rate == 0.01
    assert whole.contains_many(np.arange(merged)).all()
    assert whole.contains_many(np.arange(-500_000, 0)).mean() < 0.01


def test_shards_like_one_filter_always_merge():
    whole = BloomFilter(600_000, key_type="int64", seed=7)
    for start in range(0, 600_000, 20_000):
        shard = whole.empty_like()
        assert (shard.fill(), shard.key_type, shard.seed) == (0, "int64", 7)
        shard.update(np.arange(start, start + 20_000))
        whole |= shard
    assert whole == holding(np.arange(600_000), capacity=600_000, key_type="int64", seed=7)
    assert not whole.is_overfull()


def test_a_union_never_shrinks_its_receiver():
    large, small = holding(range(10**6), capacity=10**6), holding([-1], capacity=100)
    before = large.copy()
    for unite in large.__ior__, large.__or__, small.__or__:
        with pytest.raises(ValueError, match=r"like|capacity"):
            unite(small if unite.__self__ is large else large)
    assert large == before


def test_a_new_union_takes_the_smaller_size_where_the_keys_fit():
    large = holding(range(100), capacity=100_000)
    small = large.copy()
    small.fold_to_rate(1e-4)
    small.add(-1)
    large.metadata = b"large"
    for merged, first in (large | small, large), (small | large, small):
        assert (merged.size_in_bytes, merged.metadata) == (small.size_in_bytes, first.metadata)
        assert all(merged.contains_many(range(-1, 100)))


def test_a_growing_filter_at_a_very_low_rate_goes_on_growing():
    keys = holding(np.arange(2_000_000), rate=1e-13)
    assert keys.capacity >= 2_000_000
    assert not keys.contains_many(np.arange(-200_000, 0)).any()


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
    assert "key_type='hex' growing=True" in repr(BloomFilter(key_type="hex"))
