"""Threads, forks, spawned workers and bare interpreters."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from alone import run_alone

from bloomline import BloomFilter

# Only a hang waits this long.
PATIENCE = 600


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def run_at_once(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return [future.result(PATIENCE) for future in [pool.submit(job) for job in jobs]]


@pytest.mark.usefixtures("restless_threads")
@pytest.mark.parametrize("capacity", [1_200_000, None])
def test_threads_share_a_filter_and_lose_no_key(capacity):
    keys, ids = BloomFilter(capacity), np.arange(1_000_000)

    def add_and_find(start):
        for key in range(start, start + 20_000):
            keys.add(key)
            assert key in keys

    def update_and_find(ids):
        for part in np.split(ids, 5):
            keys.update(part)
            assert keys.contains_many(part).all()
            assert BloomFilter.from_bytes(keys.to_bytes()).contains_many(part).all()

    run_at_once(
        lambda: add_and_find(-20_000),
        lambda: add_and_find(-40_000),
        lambda: update_and_find(ids[:500_000]),
        lambda: update_and_find(ids[500_000:]),
    )
    assert keys.contains_many(np.arange(-40_000, 1_000_000)).all()


@pytest.mark.usefixtures("restless_threads")
def test_exactly_one_thread_calls_a_key_new():
    keys, ids = BloomFilter(20_000, 1e-9), np.arange(20_000)
    marks = run_at_once(
        lambda: [keys.add(key) for key in range(20_000)],
        lambda: np.concatenate([keys.add_many(part) for part in np.split(ids, 4)]),
        lambda: keys.add_many(range(20_000)),
    )
    assert (np.sum(marks, axis=0) == 1).all()


@pytest.mark.usefixtures("restless_threads")
def test_opposite_unions_do_not_deadlock():
    ours, theirs = BloomFilter(100_000), BloomFilter(100_000)
    ours.add(1)
    theirs.add(2)
    run_at_once(
        lambda: [ours.__ior__(theirs) for _ in range(300)],
        lambda: [theirs.__ior__(ours) for _ in range(300)],
    )
    assert ours == theirs


def test_a_large_batch_lets_other_threads_run():
    # With so long an interval, this thread gives up the GIL only where a call releases it.
    keys, ids, ran, go = BloomFilter(2_000_000), np.arange(2_000_000), [], threading.Event()
    other = threading.Thread(target=lambda: ran.append(go.wait()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(PATIENCE)
    try:
        other.start()
        go.set()
        for _ in range(200):
            keys.update(ids)
            if ran:
                break
        assert ran
    finally:
        sys.setswitchinterval(interval)
        other.join()


def use_in_child(keys):
    ids = np.arange(200_000, 400_000)
    keys.update(ids)
    assert keys.contains_many(ids).all()
    assert "parent" in keys


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["spawn", *(["fork"] if hasattr(os, "fork") else [])])
def test_a_child_uses_a_filter_that_a_thread_was_filling(method):
    keys, ids, done = BloomFilter(500_000), np.arange(200_000), threading.Event()
    keys.add("parent")
    keys.update(ids)

    def keep_filling():
        while not done.is_set():
            keys.update(ids)

    filler = threading.Thread(target=keep_filling)
    filler.start()
    context = multiprocessing.get_context(method)
    children = [
        context.Process(target=use_in_child, args=(keys,), daemon=True)
        for _ in range(5 if method == "fork" else 1)
    ]
    try:
        for child in children:
            child.start()
    finally:
        done.set()
        filler.join()
    for child in children:
        child.join(PATIENCE)
        assert child.exitcode == 0


def test_plain_use_imports_no_other_library():
    run_alone("""
        import sys
        from bloomline import BloomFilter
        keys = BloomFilter()
        keys.update(iter([1, "a", (2**80, None)]))
        assert keys.contains_many({1}) == [True]
        assert not {"numpy", "pandas", "polars", "pyarrow", "pyspark"} & set(sys.modules)
    """)


def test_pandas_needs_no_pyarrow():
    run_alone("""
        import sys
        sys.modules["pyarrow"] = None
        import pandas as pd
        from bloomline import BloomFilter
        keys = BloomFilter()
        keys.update(pd.Series(["a", None]))
        keys.update(pd.Series([2**62 + 1, None], dtype="Int64"))
        keys.update(pd.Categorical([2**61 + 1, None], categories=[2**61 + 1]))
        assert all(keys.contains_many(["a", 2**62 + 1, 2**61 + 1]))
        assert None in keys and keys.kinds == {"text", "integer", "missing"}
    """)


def test_polars_needs_no_numpy():
    run_alone("""
        import sys
        sys.modules["numpy"] = None
        import polars as pl
        from bloomline import BloomFilter
        assert BloomFilter().add_many(pl.Series([1, 1, None])) == [True, False, True]
    """)


def test_an_interpreter_that_keeps_its_gil_off_is_refused():
    run_alone("""
        import sys, pytest
        sys._is_gil_enabled = lambda: False
        with pytest.raises(ImportError, match="PYTHON_GIL=0"):
            import bloomline
    """)
