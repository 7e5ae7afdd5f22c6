"""Where a build's compilers are."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Generator

from gpu_build_backend.engine import keys, outside, places, pool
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
