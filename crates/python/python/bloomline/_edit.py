"""Changing a stored filter under the lock that the command takes."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from bloomline._native import NativeFilter, _FileLock

F = TypeVar("F", bound=NativeFilter)

# Seconds between tries for the lock. They double from the first to the longest.
_FIRST_PAUSE = 0.0005
_LONGEST_PAUSE = 0.02

# The process, thread and file of each open block.
_open_blocks: set[tuple[int, int, str]] = set()


@contextmanager
def edit(cls: type[F], path: str, default: F | None) -> Iterator[F]:
    """Do what `NativeFilter.edit` describes."""
    if default is not None and not isinstance(default, cls):
        raise TypeError(f"default is a {type(default).__name__}, but must be a {cls.__name__}")
    process = os.getpid()
    block = process, threading.get_ident(), os.path.realpath(path)
    if block in _open_blocks:
        raise RuntimeError(f"this thread is already editing {path}, so it would wait for ever")
    if default is not None and not os.path.exists(path):
        with suppress(FileExistsError):
            default._save_new(path)

    with closing(_wait_for(path)) as lock:
        try:
            _open_blocks.add(block)
            keys = cls.load(path)
            yield keys
            if os.getpid() != process:
                raise RuntimeError(f"a forked child cannot save its parent's edit of {path}")
            lock.save(keys)
        finally:
            _open_blocks.discard(block)


def _wait_for(path: str) -> _FileLock:
    """Poll, since a wait inside the system's lock would not end on Ctrl-C."""
    pause = _FIRST_PAUSE
    while (lock := _FileLock.try_acquire(path)) is None:
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
    return lock
