"""Keeps a project's private files back until a compiler shows that it reads them.

Planning finds more files than a compiler reads. In a job that leaves the machine, each private one
is a placeholder of the same name, so `__has_include` and the order of the search stay as they are.
If a compiler reads a placeholder, its result is dropped, and the job is done again with that file.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

import msgspec

from gpu_build_backend.engine.job import Job
from gpu_build_backend.model.errors import BuildError

PLACEHOLDER = b"#error gpu-build has withheld this file\n"
Links = Mapping[str, Collection[str]]  # from a file to those that it names

_IN_ACCESS = 1  # of inotify(7)
_EVENT = struct.Struct("iIII")  # of a watched file, whose events have no name


@dataclass(frozen=True)
class Privacy:
    """The files of a job that leave only if a compiler reads them, and how sources lead to them."""

    private: frozenset[str] = frozenset()
    possible: Links = field(default_factory=dict)
    certain: Links = field(default_factory=dict)  # every compiler that reads the one reads these

    def redacted_files(
        self, sources: Collection[str], files: dict[str, bytes], needed: Collection[str]
    ) -> dict[str, bytes]:
        """Return a job's files, with placeholders for the private ones not known to be needed.

        The files that only a withheld one names are left out, since their names are part of it.
        """
        withheld = self.private - _reachable([*sources, *needed], self.certain)
        if not withheld:
            return files
        links = {name: others for name, others in self.possible.items() if name not in withheld}
        kept = _reachable(sources, links)
        return {name: PLACEHOLDER if name in withheld else files[name] for name in sorted(kept)}


def _reachable(start: Iterable[str], links: Links) -> set[str]:
    found: set[str] = set()
    waiting = list(start)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += links.get(name, ())
    return found


def placeholders(files: Mapping[str, bytes]) -> list[str]:
    return [name for name, data in files.items() if data == PLACEHOLDER]


class _Wanted(msgspec.Struct):
    """The part of a Result that names placeholders."""

    wanted: list[str]


def wanted_by(encoded_result: bytes) -> list[str]:
    return msgspec.msgpack.decode(encoded_result, type=_Wanted).wanted


def left_out_error(job: Job, name: str) -> BuildError:
    return BuildError(
        f"{job.label} needs {name}, which is not in this sdist: the project's ignore rules exclude "
        "it, and the targets and settings that the sdist was made with do not read it. Supply that "
        "file, or build with those targets and settings."
    )


class ReadWatch:
    """Tells which placeholder a compiler reads.

    It asks the kernel, because NVRTC lists no headers and a compiler that fails may list none.
    """

    def __init__(self, names: list[str]) -> None:
        self._names: dict[int, list[str]] = {}  # links may give one file several
        self._descriptor: int | None = None
        if not names:
            return
        libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        for name in names:
            watch = libc.inotify_add_watch(self._descriptor, os.fsencode(name), _IN_ACCESS)
            self._names.setdefault(_checked(watch), []).append(name)

    def first_read(self) -> list[str]:
        """Return the names of the first placeholder that was read, if any was.

        Later reads prove nothing, since the real file might have defined a macro that avoids them.
        """
        if self._descriptor is None:
            return []
        try:
            events = os.read(self._descriptor, _EVENT.size << 10)
        except BlockingIOError:
            return []
        read = (watch for watch, mask, _, _ in _EVENT.iter_unpack(events) if mask & _IN_ACCESS)
        return self._names.get(next(read, -1), [])

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def _checked(status: int) -> int:
    if status < 0:
        raise BuildError(
            f"cannot watch which files the compiler reads ({os.strerror(ctypes.get_errno())}). "
            "Raise the limits in /proc/sys/fs/inotify, or run fewer jobs at once."
        )
    return status
