"""Keeps compiled images and tuning results in the backend's cache folder.

A fault in the cache costs only time.
"""

import contextlib
import hashlib
import json
import os

DIGEST_SIZE = 32


class Entry:
    """A file that holds the data's digest, and then the data."""

    def __init__(self, kind: str, key: object) -> None:
        self._is_on = os.environ.get("GPU_BUILD_CACHE", "").strip().lower() not in (
            "0",
            "false",
            "off",
            "no",
        )
        home = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
        cache = os.environ.get("GPU_BUILD_CACHE_DIR", "").strip() or os.path.join(home, "gpu-build")
        self._folder = os.path.join(os.path.expanduser(cache), kind)
        self._path = os.path.join(
            self._folder, hashlib.sha256(json.dumps(key).encode()).hexdigest()
        )

    def read(self) -> bytes | None:
        if not self._is_on:
            return None
        try:
            with open(self._path, "rb") as file:
                digest = file.read(DIGEST_SIZE)
                data = file.read()
        except OSError:
            return None
        return data if hashlib.sha256(data).digest() == digest else None

    def write(self, data: bytes) -> None:
        if not self._is_on:
            return
        partial = os.path.join(self._folder, f"partial-{os.urandom(8).hex()}")
        with contextlib.suppress(OSError):
            os.makedirs(self._folder, exist_ok=True)
            with open(partial, "wb") as file:
                file.write(hashlib.sha256(data).digest() + data)
            os.replace(partial, self._path)
