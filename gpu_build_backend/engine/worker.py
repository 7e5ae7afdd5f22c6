"""The process that does jobs. A compiler may abort it, and the build goes on to say why."""

from __future__ import annotations

import contextlib
import errno
import gc
import os
import pickle
import pkgutil
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from gpu_build_backend.engine import limits, places, withholding
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.job import Job, Result
from gpu_build_backend.engine.packages import MissingCompiler
from gpu_build_backend.engine.places import Places
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.errors import BuildError


class Request(msgspec.Struct, tag=True):
    build: str  # the tool's function, as module:name
    unset: tuple[str, ...]  # environment variables that it must not see
    job: Job
    places: Places


class Question(msgspec.Struct, tag=True):
    """About this machine's compilers. The result is a pickle too."""

    function: bytes  # pickled


class Reply(msgspec.Struct):
    result: bytes | None = None  # encoded, as the cache keeps it
    error: str = ""
    missing_compiler: bool = False


_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # a module of IR is many small objects, and has no cycle
_REQUESTS = msgspec.msgpack.Decoder(Request | Question)


def answer(request: Request, folder: Path, shared: Path, cache: Cache) -> Reply:
    build = pkgutil.resolve_name(request.build)
    hidden = {name: os.environ.pop(name) for name in request.unset if name in os.environ}
    try:
        result = _watched(build, Workspace(request.job, folder, shared, cache))
        places.make_portable(result, request.places, shared)
        return Reply(msgspec.msgpack.encode(result))
    except BuildError as error:
        # A library that cannot be loaded for lack of memory may have been reported as missing.
        cause = error.__context__
        if isinstance(cause, ImportError | OSError) and limits.shows_no_memory(str(cause)):
            return Reply(error=_text(cause))
        return Reply(error=_text(error), missing_compiler=isinstance(error, MissingCompiler))
    except OSError as error:
        problem = f"cannot build {request.job.label}: {_text(error)}."
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            problem += " Check the space in TMPDIR."
        return Reply(error=problem)
    except MemoryError:
        return Reply(error=f"cannot build {request.job.label}: MemoryError.")
    finally:
        os.environ.update(hidden)
        os.chdir(shared)
        shutil.rmtree(folder, ignore_errors=True)


def _watched(build: Callable[[Workspace], Result], space: Workspace) -> Result:
    """Do the job. Once a compiler has read a placeholder, neither its result nor its error counts."""
    placeholders = withholding.placeholders(space.job.files)
    with contextlib.closing(withholding.ReadWatch(placeholders)) as watch:
        try:
            result = build(space)
        except BuildError:
            if wanted := watch.first_read():
                return Result(wanted=wanted)
            raise
        wanted = watch.first_read()
    return Result(wanted=wanted) if wanted else result


def look_into(question: Question) -> Reply:
    try:
        return Reply(pickle.dumps(pickle.loads(question.function)()))
    except BuildError as error:
        return Reply(error=_text(error), missing_compiler=isinstance(error, MissingCompiler))


def _text(error: Exception) -> str:
    """A file's name in it may hold bytes that are not UTF-8."""
    return str(error).encode(errors="replace").decode()


def _end_with(parent: int) -> None:
    """A build that is killed outright cannot stop its workers, so they watch for that."""
    while os.getppid() == parent:
        time.sleep(0.2)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    descriptor, parent, scratch, own, cache_folder, limit = sys.argv[1:]
    threading.Thread(target=_end_with, args=(int(parent),), daemon=True).start()
    cache = Cache(Path(cache_folder) if cache_folder else None, int(limit))
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    connection = Connection(int(descriptor))
    while True:
        match _REQUESTS.decode(connection.recv_bytes()):
            case Question() as question:
                reply = look_into(question)
            case request:
                reply = answer(request, Path(own), Path(scratch), cache)
        connection.send_bytes(msgspec.msgpack.encode(reply))
