"""Where a build's compilers are."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Collection, Generator

import msgspec

from gpu_build_backend.engine import keys, outside, places, pool, withholding
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.keys import Toolchain
from gpu_build_backend.engine.tool import Task
from gpu_build_backend.model.options import Options

Finished = Generator[tuple[int, bytes], None, None]


class Builders:
    """This machine's own processes. A cluster puts its workers in their place."""

    def __init__(self, count: int, cache: Cache) -> None:
        self.count = count
        self._cache = cache
        self._state = functools.cache(outside.state)

    def run(self, tasks: list[Task]) -> Finished:
        """Yields each task's index and encoded result as it ends. The first failure ends them all."""
        self._state.cache_clear()  # files may change while the compilers run
        return pool.run(tasks, self.count, self._cache)

    def close(self) -> None:
        pass

    def runs_here(self, task: Task) -> bool:
        """Whether this machine needs its compilers."""
        return True

    def configure(self, step: Callable[[Options], Options], options: Options) -> Options:
        """Runs a step of planning that may ask an installed compiler."""
        return step(options)

    def toolchains(self, tasks: list[Task]) -> list[Toolchain]:
        return keys.toolchains(tasks)

    def states(self, task: Task, names: Collection[bytes]) -> dict[bytes, bytes]:
        """Return the states of files outside the task's job, as its compiler would find them now."""
        return places.states(task, names, self._state) if names else {}


class Disclosure:
    """Runs tasks without their private files, and learns which of those the compilers need."""

    def __init__(self, run: Callable[[list[Task]], Finished]) -> None:
        self._run = run
        self.needed: set[str] = set()

    def run(self, tasks: list[Task]) -> Finished:
        """Yield each task's index and encoded result. The first round starts with this call."""
        return self._rounds(tasks, self._start(tasks))

    def _start(self, tasks: list[Task]) -> Finished:
        # The jobs of one source share their files, and must go on doing so.
        sources = {id(task.job.files): task for task in tasks}
        files = {
            source: task.privacy.redacted_files(task.job.sources, task.job.files, self.needed)
            for source, task in sources.items()
        }
        jobs = [
            msgspec.structs.replace(task.job, files=files[id(task.job.files)]) for task in tasks
        ]
        pairs = zip(tasks, jobs, strict=True)
        return self._run([Task(task.tool, job, reason=task.reason) for task, job in pairs])

    def _rounds(self, tasks: list[Task], running: Finished) -> Finished:
        indices = list(range(len(tasks)))
        while True:
            again = []
            with contextlib.closing(running):
                for number, encoded in running:
                    index = indices[number]
                    if wanted := withholding.wanted_by(encoded):
                        self._add(tasks[index], wanted)
                        again.append(index)
                    else:
                        yield index, encoded
            if not again:
                return
            indices = sorted(again)
            running = self._start([tasks[index] for index in indices])

    def _add(self, task: Task, wanted: list[str]) -> None:
        for name in wanted:
            if task.job.files[name] == withholding.PLACEHOLDER:
                raise withholding.left_out_error(task.job, name)
        self.needed.update(wanted)
