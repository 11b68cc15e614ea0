"""Changing a stored filter under the command's lock."""

import os
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from alone import run_alone

from bloomline import BloomFilter, GuavaFilter

COMMAND = os.environ.get("BLOOMLINE_COMMAND")


def empty():
    return BloomFilter(10_000, 1e-6, key_type="text")


@pytest.fixture
def path(tmp_path):
    empty().save(tmp_path / "keys.bloom")
    return tmp_path / "keys.bloom"


def test_leaving_the_block_saves(path):
    other = empty()
    other.add("bob")
    with BloomFilter.edit(path) as keys:
        keys.add("alice")
        keys |= other
        assert BloomFilter.load(path) == empty()
    assert BloomFilter.load(path).contains_many(["alice", "bob"]) == [True, True]


@pytest.mark.parametrize("error", [KeyError, KeyboardInterrupt, SystemExit])
def test_an_exception_saves_nothing_and_ends_the_turn(path, error):
    def fail():
        with BloomFilter.edit(path) as keys:
            keys.add("alice")
            raise error

    with pytest.raises(error) as _kept_with_its_frames:
        fail()
    with BloomFilter.edit(path) as keys:
        assert keys == empty()


def test_the_default_is_saved_only_where_there_is_no_file(tmp_path):
    path, default = tmp_path / "new.bloom", empty()
    with pytest.raises(FileNotFoundError) as error, BloomFilter.edit(path):
        pass
    assert error.value.filename == str(path)
    foreign = GuavaFilter(10, key_type="text")
    with pytest.raises(TypeError, match="must be a Bloom"), BloomFilter.edit(path, default=foreign):
        pass
    for key in ("alice", "bob"):
        with BloomFilter.edit(path, default=default) as keys:
            keys.add(key)
    assert BloomFilter.load(path).contains_many(["alice", "bob"]) == [True, True]
    assert default == empty()


def test_a_damaged_file_is_left_as_it_is(path):
    path.write_bytes(damaged := path.read_bytes()[:-1])
    for _ in range(2):
        with pytest.raises(ValueError, match=path.name), BloomFilter.edit(path, default=empty()):
            pass
    assert path.read_bytes() == damaged


def test_a_nested_block_is_refused_under_any_name(path):
    link = path.with_name("link.bloom")
    link.symlink_to(path)
    with BloomFilter.edit(path) as keys:
        for name in (path, link):
            with pytest.raises(RuntimeError, match="already editing"), BloomFilter.edit(name):
                pass
        keys.add("alice")
    assert "alice" in BloomFilter.load(link)


def test_a_change_of_folder_does_not_move_the_file(path, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(path.parent)
    with BloomFilter.edit(path.name) as keys:
        keys.add("alice")
        os.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert "alice" in BloomFilter.load(path)


def test_a_save_that_took_no_lock_is_not_overwritten(path):
    other = empty()
    other.add("bob")
    with pytest.raises(OSError, match="without taking its lock"), BloomFilter.edit(path):
        other.save(path)
    assert BloomFilter.load(path) == other


def test_a_wait_lets_threads_run_and_ends_on_ctrl_c(path):
    with BloomFilter.edit(path):
        run_alone(
            f"""
            import os, signal, sys, threading
            from bloomline import BloomFilter

            signal.signal(signal.SIGINT, signal.default_int_handler)
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            try:
                with BloomFilter.edit({str(path)!r}):
                    sys.exit("the lock was not held")
            except KeyboardInterrupt:
                sys.exit(7)
            """,
            status=7,
        )


def test_a_forked_child_neither_saves_nor_ends_the_turn(path):
    run_alone(
        f"""
        import os
        from bloomline import BloomFilter, _native

        path = {str(path)!r}
        try:
            with BloomFilter.edit(path) as keys:
                if os.fork():
                    assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
                    assert _native._FileLock.try_acquire(path) is None
                    keys.add("parent")
                else:
                    keys.add("child")
        except RuntimeError:
            os._exit(7)
        """
    )
    assert BloomFilter.load(path).contains_many(["parent", "child"]) == [True, False]


def test_threads_that_all_find_no_file_lose_no_key(tmp_path):
    path, start = tmp_path / "new.bloom", threading.Barrier(8)

    def add(key):
        start.wait()
        with BloomFilter.edit(path, default=empty()) as keys:
            keys.add(key)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, "abcdefgh"))
    assert all(BloomFilter.load(path).contains_many(list("abcdefgh")))


@pytest.mark.skipif(not COMMAND, reason="run through scripts/check/python")
def test_a_race_with_the_command_loses_no_key(path):
    theirs, ours = [f"command {turn}" for turn in range(30)], []

    def run_command():
        for key in theirs:
            subprocess.run([COMMAND, "add", path], input=key, text=True, check=True)

    with ThreadPoolExecutor() as pool:
        command = pool.submit(run_command)
        while not command.done():
            ours.append(f"python {len(ours) % 5000}")
            with BloomFilter.edit(path) as keys:
                keys.add(ours[-1])
                # Long enough for a command that took no turn to come between the load and the save.
                time.sleep(0.005)
            time.sleep(0.001)
        command.result()
    assert ours
    assert all(BloomFilter.load(path).contains_many(theirs + ours))
