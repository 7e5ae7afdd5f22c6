"""Pauses the garbage collector: a finaliser that frees device memory would wait for the kernel."""

import gc
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace

# Every wheel has its own copy of this file, and the collector belongs to the process. So they
# share this record, whose name and fields must stay as they are.
_pause = vars(sys).setdefault(
    "_gpu_build_collector_pause", SimpleNamespace(lock=threading.Lock(), count=0, was_on=False)
)


@contextmanager
def paused_collector() -> Iterator[None]:
    with _pause.lock:
        if not _pause.count:
            _pause.was_on = gc.isenabled()
        _pause.count += 1
        gc.disable()
    try:
        yield
    finally:
        with _pause.lock:
            _pause.count -= 1
            if not _pause.count and _pause.was_on:
                gc.enable()
