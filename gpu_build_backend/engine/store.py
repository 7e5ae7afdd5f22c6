"""A cache that machines share. Any fault in it costs one warning and a bounded wait.

Nothing that it prints comes from the library or the server, whose errors quote credentials.
"""

from __future__ import annotations

import functools
import queue
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from gpu_build_backend.engine import store_clients
from gpu_build_backend.engine.cache import sealed, unsealed
from gpu_build_backend.engine.packages import REMOTE_CACHE
from gpu_build_backend.engine.store_clients import REQUEST_SECONDS, WEB_SCHEMES
from gpu_build_backend.model.errors import warn

SCHEMES = ("s3", "gs", "az", "abfs", "abfss", *WEB_SCHEMES, "file")

# Waiting uses up a build's patience, and each answer and each byte give some of it back. So a store
# is given up when it is silent for this long, or stays slower than both of the rates below.
PATIENCE_SECONDS = 10.0
_ANSWERS_A_SECOND = 20
_BYTES_A_SECOND = 1 << 20
_AT_ONCE = 32
_MAX_ENTRY_BYTES = 1 << 30
_T = TypeVar("_T")


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    writable: bool = False

    def __str__(self) -> str:
        """Without the parts that may hold a credential."""
        parts = urlsplit(self.url)
        place = parts.path if parts.scheme == "file" else parts.netloc.rpartition("@")[2]
        return f"{parts.scheme}://{place}"


class Store:
    def __init__(self, address: Address) -> None:
        REMOTE_CACHE.check()
        self._address = address
        self._requests: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._uploads: queue.SimpleQueue[bool | None] = queue.SimpleQueue()
        self._upload_sizes: list[int] = []
        self._absent: set[str] = set()
        self._settled: set[str] = set()  # keys that need no upload
        self._lock = threading.Lock()
        self._threads = 0
        self._earned = 0.0
        self._patience = PATIENCE_SECONDS
        self._warned = False
        self._given_up = False
        self._writing = address.writable

    def existing(self, keys: Iterable[str]) -> set[str]:
        """Downloads none of them."""
        return {key for key, _ in self._each(self._head, keys)}

    def fetch(self, keys: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        """Each key that it has, with its value, as they arrive."""
        for key, entry in self._each(self._get, keys):
            if value := unsealed(key, entry):
                self._settled.add(key)
                yield key, value
            else:
                self.reject(key)

    def reject(self, key: str) -> None:
        self._absent.add(key)
        self._warn("has damaged entries, which are built again")

    def put(self, key: str, value: bytes) -> None:
        """In the background."""
        self._upload(key, value, replace=True)

    def offer(self, key: str, value: bytes) -> None:
        """As `put`, unless it has that key."""
        if key not in self._settled:
            self._upload(key, value, replace=False)

    def flush(self) -> int:
        """Waits for the uploads, and tells how many entries they stored."""
        sizes, self._upload_sizes = self._upload_sizes, []
        # An upload shows no progress until it ends.
        grace = min(sum(sizes) / _BYTES_A_SECOND, REQUEST_SECONDS - PATIENCE_SECONDS)
        return sum(map(bool, self._awaited(self._uploads, len(sizes), grace)))

    def close(self) -> None:
        self._given_up = True
        for _ in range(self._threads):
            self._requests.put(None)

    def _each(
        self, request: Callable[[str], _T | None], keys: Iterable[str]
    ) -> Iterator[tuple[str, _T]]:
        answers: queue.SimpleQueue[tuple[str, _T | None]] = queue.SimpleQueue()

        def ask(key: str) -> None:
            answers.put((key, self._attempt(lambda: request(key))))

        wanted = [key for key in keys if key not in self._absent]
        for key in wanted:
            self._start(functools.partial(ask, key))
        for key, answer in self._awaited(answers, len(wanted)):
            if answer is None:
                self._absent.add(key)
            else:
                yield key, answer

    def _upload(self, key: str, value: bytes, replace: bool) -> None:
        def send() -> bool:
            if not self._writing or (not replace and self._attempt(lambda: self._head(key))):
                return False
            self._client.put(_name(key), sealed(key, value))
            self._earn(len(value) / _BYTES_A_SECOND)
            return True

        if self._writing and len(value) < _MAX_ENTRY_BYTES:
            self._settled.add(key)
            self._upload_sizes.append(len(value))
            self._start(lambda: self._uploads.put(self._attempt(send, is_upload=True)))

    def _head(self, key: str) -> bool:
        self._client.head(_name(key))
        return True

    def _get(self, key: str) -> bytes:
        entry = bytearray()
        for chunk in self._client.get(_name(key)):
            entry += chunk
            if len(entry) > _MAX_ENTRY_BYTES:
                return b""
            self._earn(len(chunk) / _BYTES_A_SECOND)
        return bytes(entry)

    @functools.cached_property
    def _client(self) -> store_clients.Client:
        return store_clients.for_url(self._address.url, self._address.writable)

    def _attempt(self, request: Callable[[], _T], is_upload: bool = False) -> _T | None:
        if self._given_up:
            return None
        try:
            return request()
        except Exception as error:
            if is_upload:
                self._writing = False
                self._warn(f"cannot be written ({_cause(error)}). Check its name and credentials")
            elif isinstance(error, store_clients.Denied):
                # S3 says this of a missing entry too, to those who may not list the bucket.
                self._warn("denies access. Check its credentials, and the right to list it")
            elif not isinstance(error, FileNotFoundError):
                self._give_up(f"cannot be read ({_cause(error)})")
            return None
        finally:
            self._earn(1 / _ANSWERS_A_SECOND)

    def _start(self, request: Callable[[], None]) -> None:
        if self._given_up:
            return
        self._requests.put(request)
        if self._threads < _AT_ONCE:
            self._threads += 1
            # An executor's threads would hold up the end of the process.
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while request := self._requests.get():
            request()

    def _awaited(
        self, answers: queue.SimpleQueue[_T], count: int, grace: float = 0
    ) -> Iterator[_T]:
        self._patience += grace
        while count and not self._given_up:
            started = time.monotonic()
            try:
                arrived = [answers.get(timeout=0.1)]
            except queue.Empty:
                arrived = []
            with self._lock:
                change = self._earned - (time.monotonic() - started)
                self._earned = 0
            self._patience = min(self._patience + change, PATIENCE_SECONDS + grace)
            if self._patience < 0:
                self._give_up("is too slow")
            count -= len(arrived)
            yield from arrived

    def _earn(self, seconds: float) -> None:
        with self._lock:
            self._earned += seconds

    def _give_up(self, problem: str) -> None:
        self._warn(f"{problem}, so this build goes on without it")
        self._given_up = True

    def _warn(self, problem: str) -> None:
        with self._lock:
            if not self._warned and not self._given_up:
                warn(f"the remote cache {self._address} {problem}.")
            self._warned = True


def _name(key: str) -> str:
    return f"objects/{key}"


def _cause(error: Exception) -> str:
    text = str(error)
    if status := re.search(r"status(?: code)?: (\d{3})\b", text):
        return f"HTTP status {status[1]}"
    known = (
        "connection refused|dns error|name or service not known|name resolution|certificate|"
        "timed out|permission denied|no such file|not a directory|no space left|read-only file system"
    )
    if phrase := re.search(known, text, re.IGNORECASE):
        return phrase[0].lower()
    return type(error).__name__
