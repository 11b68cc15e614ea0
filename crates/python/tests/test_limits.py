"""Too little memory, and Ctrl-C."""

import signal
import sys

import pytest
from alone import run_alone

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="it needs Linux's limits and signals"
)

# The filters take 120 MB each, and the process is left 40 MB.
UNDER_A_CAP = """
    import itertools, mmap, os, resource
    import numpy as np
    import pytest
    from bloomline import BloomFilter, GuavaFilter

    keys, theirs = BloomFilter(10**8), GuavaFilter(10**8, key_type="int64")
    small, growing = BloomFilter(10), BloomFilter(rate=1e-9)
    keys.add(7)
    small.contains_many(np.arange(3))
    rows = np.zeros(10**8, np.int8)
    {prepare}
    with open("/proc/self/statm") as file:
        used = int(file.read().split()[0]) * mmap.PAGESIZE
    resource.setrlimit(resource.RLIMIT_AS, (used + 40 * 10**6, resource.RLIM_INFINITY))
"""


def under_a_cap(calls, then, prepare="", **options):
    tries = "".join(f"with pytest.raises(MemoryError):\n    {call}\n" for call in calls)
    run_alone(UNDER_A_CAP.format(prepare=prepare), tries, then, **options)


def test_a_new_filter_that_does_not_fit():
    calls = ["{0}.copy()", "{0} | {0}", "{0} & {0}", "{0}.empty_like()", "{0}.to_bytes()"]
    both = [call.format(name) for call in calls for name in ("keys", "theirs")]
    under_a_cap([*both, "BloomFilter(10**8)"], then="assert 7 in keys")


def test_answers_that_do_not_fit():
    calls = [
        "small.add_many(rows)",
        "small.add_many(itertools.repeat(1))",
        "theirs.add_many(itertools.repeat(1))",
        "small.contains_many(rows)",
        "small.contains_many(itertools.repeat(1, 6 * 10**6))",
    ]
    under_a_cap(calls, then="assert small.fill() == theirs.fill() == 0")


def test_a_write_to_a_mapped_filter_that_cannot_be_copied(tmp_path):
    prepare = "keys.save('keys'); mapped = BloomFilter.load('keys', mmap=True); os.remove('keys')"
    calls = [
        "mapped.add(1)",
        "mapped.add((1, 2))",
        "mapped.update([1])",
        "mapped.update(rows[:200_000])",
        "mapped.add_many(rows[:10])",
        "mapped |= keys",
        "mapped &= keys",
        "mapped.clear()",
    ]
    under_a_cap(calls, then="assert mapped == keys", prepare=prepare, cwd=tmp_path)


def test_a_growing_filter_that_cannot_grow():
    calls = [
        "for start in itertools.count(0, 10**5): growing.update(np.arange(start, start + 10**5))"
    ]
    under_a_cap(calls, then="assert 0 in growing and growing.current_rate() <= 1e-9")


@pytest.mark.parametrize("call", ["update", "add_many", "contains_many"])
@pytest.mark.parametrize("dtype", ["int8", "S1"])
def test_ctrl_c_stops_a_huge_batch_part_of_the_way(call, dtype):
    # Only the last key is not zero, and the signal comes once the call has had some CPU time.
    run_alone(f"""
        import signal
        import numpy as np
        import pytest
        from bloomline import BloomFilter

        keys, rows = BloomFilter(10), np.zeros(10**9, "{dtype}")
        rows[-1] = 1
        keys.contains_many(rows[:1])
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            keys.{call}(rows)
        assert rows[-1] not in keys
    """)


@pytest.mark.parametrize(
    ("handler", "status"), [("default_int_handler", 0), ("SIG_DFL", -signal.SIGXFSZ)]
)
def test_a_signal_in_the_middle_of_a_save_leaves_the_old_file_and_no_other(
    handler, status, tmp_path
):
    # The limit on a file's size sends the signal at a known point of the write.
    (tmp_path / "keys.bloom").write_bytes(b"old")
    code = f"""
        import resource, signal
        from bloomline import BloomFilter

        signal.signal(signal.SIGXFSZ, signal.{handler})
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            try:
                BloomFilter(100_000).save("keys.bloom")
            except OSError:
                signal.pthread_sigmask(signal.SIG_BLOCK, [])  # It runs any pending handler.
        except KeyboardInterrupt:
            pass
    """
    run_alone(code, status=status, cwd=tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"keys.bloom": b"old"}
