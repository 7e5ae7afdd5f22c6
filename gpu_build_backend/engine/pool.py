"""Runs tasks side by side in worker processes."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Generator
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import TypeVar

import msgspec

from gpu_build_backend.engine import limits, places
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.job import Job
from gpu_build_backend.engine.packages import MissingCompiler
from gpu_build_backend.engine.tool import Task
from gpu_build_backend.engine.worker import Question, Reply, Request
from gpu_build_backend.engine.workspace import ENDED_BY_A_SIGNAL, OUT_OF_MEMORY
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.target import listed

# The build's own search path goes along, because a front end may have set it up in-process.
_START = (
    "import sys; sys.path[:] = {!r}; from gpu_build_backend.engine import worker; worker.main()"
)
_T = TypeVar("_T")
_NO_JOB = Job("a question about the compilers", (), (), {}, {})


class MachineFault(BuildError):
    """A crash, a signal or a lack of memory, which another try may not meet."""


class Worker:
    def __init__(self, scratch: Path, number: int, cache: Cache) -> None:
        ours, theirs = socket.socketpair()
        self.log = scratch / f"{number}.log"
        start = _START.format([os.path.abspath(path) for path in sys.path])
        arguments = [theirs.fileno(), os.getpid(), scratch, scratch / f"job{number:03}"]
        arguments += [cache.folder or "", cache.limit]
        with theirs, self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", start, *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                process_group=0,  # so that one signal ends its compilers too
            )
        self.connection = Connection(ours.detach())

    def start(self, task: Task, unset: tuple[str, ...], folders: places.Places) -> None:
        build = task.tool.build
        self._send(Request(f"{build.__module__}:{build.__name__}", unset, task.job, folders))

    def ask(self, function: Callable[[], _T]) -> _T:
        """Calls it in that process."""
        self._send(Question(pickle.dumps(function)))
        found: _T = pickle.loads(self.finish(_NO_JOB))
        return found

    def _send(self, request: Request | Question) -> None:
        self.log.write_bytes(b"")
        with contextlib.suppress(OSError):  # finish() reports a dead worker
            self.connection.send_bytes(msgspec.msgpack.encode(request))

    def finish(self, job: Job) -> bytes:
        try:
            reply = msgspec.msgpack.decode(self.connection.recv_bytes(), type=Reply)
        except (EOFError, OSError):
            raise self._died(job) from None
        if reply.result is not None:
            return reply.result
        if limits.shows_no_memory(reply.error):
            raise _no_memory(job, reply.error)
        if reply.missing_compiler:
            raise MissingCompiler(reply.error)
        if ENDED_BY_A_SIGNAL in reply.error and limits.process_limit():
            raise MachineFault(
                f"{reply.error}\nIt may have run out of memory. {limits.process_limit()}"
            )
        if ENDED_BY_A_SIGNAL in reply.error or OUT_OF_MEMORY in reply.error:
            raise MachineFault(reply.error)
        raise BuildError(reply.error)

    def _died(self, job: Job) -> MachineFault:
        what = f"{job.label} for {listed(job.targets)}"
        if self.process.wait() == -signal.SIGKILL:
            return MachineFault(f"the compiler was killed while it built {what}. {OUT_OF_MEMORY}")
        log = self.log.read_text(errors="replace").strip()[-4000:]
        if limits.shows_no_memory(log):
            return _no_memory(job, log)
        # A program that is refused memory may also just crash.
        hint = f"Remove what it names, or narrow this source's targets. {limits.process_limit()}"
        return MachineFault(
            f"the compiler stopped while it built {what} (status {self.process.returncode}):\n\n"
            f"{log}\n\n{hint.strip()}"
        )

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.connection.close()


def _no_memory(job: Job, log: str) -> MachineFault:
    """Only the line that shows it, since the rest may advise on some other cause."""
    line = [line for line in log.splitlines() if limits.shows_no_memory(line)][-1]
    evidence = line.strip().partition(". ")[0]
    return MachineFault(f"cannot build {job.label}. {limits.out_of_memory()}\n\n{evidence}")


def run(tasks: list[Task], count: int, cache: Cache) -> Generator[tuple[int, bytes], None, None]:
    """Yields each task's index and encoded result as it ends. The first failure ends them all."""
    waiting = deque(range(len(tasks)))
    workers: list[Worker] = []
    busy: dict[Connection, tuple[Worker, int]] = {}

    def assign(worker: Worker) -> None:
        if waiting:
            index = waiting.popleft()
            busy[worker.connection] = (worker, index)
            task = tasks[index]
            worker.start(task, task.needs().unset, places.of(task))

    with tempfile.TemporaryDirectory(prefix="gpu-build-", ignore_cleanup_errors=True) as scratch:
        try:
            for number in range(min(count, len(tasks))):
                workers.append(Worker(Path(scratch).resolve(), number, cache))
            for worker in workers:
                assign(worker)
            while busy:
                for connection in wait(list(busy)):
                    assert isinstance(connection, Connection)
                    worker, index = busy.pop(connection)
                    result = worker.finish(tasks[index].job)
                    assign(worker)
                    yield index, result
        finally:
            for worker in workers:
                worker.stop()
