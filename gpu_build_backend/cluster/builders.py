"""Has a cluster's workers do a build's jobs, and holds them to one set of compilers.

That set is this machine's. A pinned package counts whether or not it is installed here. Where this
machine lacks a program such as g++ or rustc, one worker's counts, and so do its system headers.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, TypeVar, cast

import msgspec

from gpu_build_backend.cluster import files
from gpu_build_backend.cluster.messages import Heard, Order, TaskFailed
from gpu_build_backend.engine import keys, outside, places
from gpu_build_backend.engine.builders import Builders, Disclosure, Finished
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.job import Job
from gpu_build_backend.engine.keys import Toolchain
from gpu_build_backend.engine.packages import CLUSTER, MissingCompiler
from gpu_build_backend.engine.tool import Task
from gpu_build_backend.model.errors import BuildError, say
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import listed

if TYPE_CHECKING:
    from gpu_build_backend.cluster.connection import Connection

_HERE = "this build"
_MOST_NAMED = 5
_T = TypeVar("_T")


class _Outside(msgspec.Struct):
    """Of a Result."""

    outside: dict[bytes, bytes]


@dataclasses.dataclass(frozen=True)
class _Standard:
    """A toolchain, and who has it."""

    toolchain: Toolchain
    holder: str = _HERE


class Cluster(Builders):
    """It connects only when there is something to ask."""

    def __init__(self, address: str, count: int, cache: Cache) -> None:
        super().__init__(count, cache)
        self._address = address
        self._opened: Connection | None = None
        self._packer = files.Packer()
        self._disclosure = Disclosure(self._start)
        self._standards: dict[tuple[object, bytes], _Standard] = {}
        self._their_states: dict[tuple[object, bytes], dict[bytes, bytes]] = {}

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def runs_here(self, task: Task) -> bool:
        # A compiler reads a file with an absolute path in place, and not from its job.
        has_absolute_path = any(map(os.path.isabs, task.job.files))
        return task.tool.stays_here or task.stays_here or has_absolute_path

    def configure(self, step: Callable[[Options], Options], options: Options) -> Options:
        try:
            return step(options)
        except MissingCompiler:
            return self._ask(functools.partial(step, options))[1]

    def toolchains(self, tasks: list[Task]) -> list[Toolchain]:
        lacking: dict[tuple[object, bytes], Task] = {}
        for task in tasks:
            kind = _kind(task)
            if kind not in self._standards and kind not in lacking:
                try:
                    self._standards[kind] = _Standard(keys.toolchain(task))
                except MissingCompiler:
                    lacking[kind] = _bare(task)
        if lacking:
            worker, found = self._ask(functools.partial(keys.toolchains, [*lacking.values()]))
            for kind, toolchain in zip(lacking, found, strict=True):
                self._standards[kind] = _Standard(toolchain, f"the worker {worker}")
        return [self._standard(task).toolchain for task in tasks]

    def states(self, task: Task, names: Collection[bytes]) -> dict[bytes, bytes]:
        if self._standard(task).holder == _HERE:
            return super().states(task, names)
        known = self._their_states.setdefault(_kind(task), {})
        if unknown := [name for name in names if name not in known]:
            known |= self._ask(functools.partial(places.states, _bare(task), unknown))[1]
        return {name: known[name] for name in names}

    def run(self, tasks: list[Task]) -> Finished:
        here: list[int] = []
        there: list[int] = []
        for index, task in enumerate(tasks):
            (here if self.runs_here(task) else there).append(index)
        remote = self._disclosure.run([tasks[index] for index in there]) if there else iter(())
        for label in dict.fromkeys(tasks[index].job.label for index in here):
            say(
                f"gpu-build: {label} needs this machine's files or environment, so it is built here"
            )
        with contextlib.closing(super().run([tasks[index] for index in here])) as local:
            for number, encoded in local:
                yield here[number], encoded
        for number, encoded in remote:
            yield there[number], encoded

    def _start(self, tasks: list[Task]) -> Finished:
        self._survey(tasks)
        packed, bundle = self._packer.pack([task.job for task in tasks])
        if bundle:
            self._connection.add_bundle(bundle)
        orders = []
        for task, own, toolchain in zip(tasks, packed, self.toolchains(tasks), strict=True):
            job = msgspec.structs.replace(task.job, files={})
            orders.append(Order(Task(task.tool, job, reason=task.reason), own, toolchain))
        labels = [f"{task.job.label} for {listed(task.job.targets)}" for task in tasks]
        return self._results(tasks, self._connection.submit(orders, labels))

    def _results(self, tasks: list[Task], answers: Iterator[tuple[int, Heard]]) -> Finished:
        with self._backends_blamed():
            for index, heard in answers:
                answer = _answer(heard)
                if isinstance(answer, Toolchain):  # of a worker that came after the survey
                    raise _refusal({_difference(self._standard(tasks[index]), answer): [heard]})
                assert isinstance(answer, bytes)
                self._check_outside(tasks[index], answer, heard)
                yield index, answer

    def _survey(self, tasks: list[Task]) -> None:
        """Refuses all unfit workers at once, whether or not a job would have met them."""
        samples = list({self._standard(task): _bare(task) for task in tasks}.items())
        question = functools.partial(keys.toolchains, [task for _, task in samples])
        faults: dict[str, list[Heard]] = {}
        for heard in self._connection.ask_all(question):
            if heard.backend != keys.backend():
                faults.setdefault(_other_backend(heard), []).append(heard)
                continue
            found = cast(list[Toolchain], _answer(heard))
            for (standard, _), toolchain in zip(samples, found, strict=True):
                if toolchain.parts != standard.toolchain.parts:
                    faults.setdefault(_difference(standard, toolchain), []).append(heard)
                    break
        if faults:
            raise _refusal(faults)

    def _check_outside(self, task: Task, encoded: bytes, heard: Heard) -> None:
        theirs = msgspec.msgpack.decode(encoded, type=_Outside).outside
        for path, expected in self.states(task, theirs).items():
            if theirs[path] not in (expected, outside.UNKNOWN):
                name = (places.path_of(path, places.of(task)) or path).decode(errors="replace")
                holder = self._standard(task).holder
                fault = f"{task.job.label} depends on {name}, which is not as {holder} has it"
                raise _refusal({fault: [heard]})

    def _ask(self, question: Callable[[], _T]) -> tuple[str, _T]:
        with self._backends_blamed():
            heard = self._connection.ask_one(question)
        return heard.worker, cast(_T, _answer(heard))

    @contextlib.contextmanager
    def _backends_blamed(self) -> Iterator[None]:
        """A worker with no backend fails its task without giving its name."""
        try:
            yield
        except TaskFailed:
            self._survey([])
            raise

    def _standard(self, task: Task) -> _Standard:
        """`toolchains` has met the task, since its cache key comes first."""
        return self._standards[_kind(task)]

    @property
    def _connection(self) -> Connection:
        if self._opened is None:
            CLUSTER.check()
            from gpu_build_backend.cluster.connection import Connection  # Dask is slow to import

            self._opened = Connection(self._address)
        return self._opened


def _kind(task: Task) -> tuple[object, bytes]:
    """Tasks of one kind have the same toolchain."""
    return task.tool, msgspec.msgpack.encode(task.job.options)


def _bare(task: Task) -> Task:
    """With just what its toolchain depends on."""
    return Task(task.tool, Job(task.job.label, (), (), {}, task.job.options), reason=task.reason)


def _answer(heard: Heard) -> object:
    if heard.backend != keys.backend():
        raise _refusal({_other_backend(heard): [heard]})
    if isinstance(heard.answer, MissingCompiler):
        raise MissingCompiler(f"the worker {heard.worker} lacks a compiler: {heard.answer}")
    if isinstance(heard.answer, BuildError):
        raise heard.answer
    return heard.answer


def _other_backend(heard: Heard) -> str:
    return f"it has {heard.backend}, and {_HERE} has {keys.backend()}"


def _difference(standard: _Standard, found: Toolchain) -> str:
    wanted = standard.toolchain.parts
    theirs = ", ".join(part for part in dict.fromkeys(found.parts) if part not in wanted)
    ours = ", ".join(part for part in dict.fromkeys(wanted) if part not in found.parts)
    return f"it has {theirs}, and {standard.holder} has {ours}"


def _refusal(faults: dict[str, list[Heard]]) -> BuildError:
    lines = ["the cluster has workers that would give other results, and they are refused:"]
    for fault, workers in faults.items():
        names = ", ".join(each.worker for each in workers[:_MOST_NAMED])
        if len(workers) > _MOST_NAMED:
            names += f" and {len(workers) - _MOST_NAMED} more"
        lines.append(f"  {names}: {fault}.")
    lines.append("Install the same on all of them and start those workers again, or stop them.")
    return BuildError("\n".join(lines))
