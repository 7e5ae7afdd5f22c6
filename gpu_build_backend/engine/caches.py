"""The cache on this machine, and behind it the one that machines share."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.store import Address, Store
from gpu_build_backend.model.errors import say

_T = TypeVar("_T")


class Damaged(Exception):
    """A value is not what its key stands for."""


class Caches:
    def __init__(self, local: Cache, store: Store | None = None) -> None:
        self.local = local
        self.store = store
        self.fetched = 0

    def get(
        self,
        keys: Iterable[str],
        read: Callable[[str, bytes], _T | None],
        may_share: Callable[[str, _T], bool],
    ) -> dict[str, _T]:
        """Return what `read` makes of each key and its value, for the keys that a cache has.

        `read` returns None for a value that is out of date, or raises Damaged. The store is offered
        each local value that `may_share` allows.
        """
        found: dict[str, _T] = {}
        missing = []
        for key in dict.fromkeys(keys):
            value = self.local.get(key)
            with contextlib.suppress(Damaged):
                if value and (usable := read(key, value)) is not None:
                    found[key] = usable
                    if self.store and may_share(key, usable):
                        self.store.offer(key, value)
                    continue
            missing.append(key)
        if self.store:
            for key, value in self.store.fetch(missing):
                try:
                    usable = read(key, value)
                except Damaged:
                    self.store.reject(key)
                    continue
                if usable is not None:
                    found[key] = usable
                    self.local.put(key, value)
                    self.fetched += 1
        return found

    def put(self, key: str, value: bytes, share: bool) -> None:
        self.local.put(key, value)
        if self.store and share:
            self.store.put(key, value)


@contextlib.contextmanager
def opened(local: Cache, address: Address | None) -> Iterator[Caches]:
    if address is None:
        yield Caches(local)
        return
    with contextlib.closing(Store(address)) as store:
        caches = Caches(local, store)
        try:
            yield caches
        except Exception:
            store.flush()  # what a failed build has finished still serves the next one
            raise
        stored = store.flush()
    if caches.fetched:
        local.trim()
    if caches.fetched or stored:
        say(f"gpu-build: remote cache: {caches.fetched} entries fetched, {stored} stored")
