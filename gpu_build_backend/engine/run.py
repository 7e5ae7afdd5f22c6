"""Gets each task's result, from the cache or else from a worker."""

from __future__ import annotations

import contextlib
import dataclasses
import re

import msgspec

from gpu_build_backend.engine import places, pool, withholding
from gpu_build_backend.engine.builders import Builders, Finished
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.caches import Caches, Damaged
from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.keys import cache_keys
from gpu_build_backend.engine.tool import Done, Task
from gpu_build_backend.model.errors import say

_DECODER = msgspec.msgpack.Decoder(Result)
_PLAIN_FILE_NAME = re.compile(r"\w[^/\0]*")


@dataclasses.dataclass(frozen=True)
class Engine:
    caches: Caches
    builders: Builders


def requirements(tasks: list[Task], engine: Engine) -> set[str]:
    """What must be installed for the tasks that no cache can answer."""
    tasks = _after_refusals(tasks, _stored(_with_fallback(tasks), engine))
    local = engine.caches.local
    keyed = dict(zip(_keys(tasks, engine), tasks, strict=True))
    found = _look_up(keyed, Engine(Caches(local), engine.builders))
    lacking = {key: task for key, task in keyed.items() if key not in found}
    extracts = {extract for task in lacking.values() for extract in task.needs().extracts}
    kept = {extract for extract in extracts if local.get(extract.key())}

    def installs(task: Task) -> set[str]:
        needs = task.needs()
        packages = [*needs.packages]
        for extract in set(needs.extracts) - kept:
            packages += extract.packages
        return {text for package in packages for text in package.requirements}

    store = engine.caches.store
    shared = store.existing(lacking) if store else set()
    wanted = {text for key in lacking.keys() - shared for text in installs(lacking[key])}
    # No compiler can be installed later. So an entry that is to save one must be in hand, and sound.
    relied_on = {key: lacking[key] for key in shared if not installs(lacking[key]) <= wanted}
    for key in relied_on.keys() - _look_up(relied_on, engine).keys():
        wanted |= installs(lacking[key])
    return wanted


def cached(tasks: list[Task], engine: Engine) -> list[Done]:
    """In the order of the tasks. Reports its progress."""
    chosen = _after_refusals(tasks, _stored(_with_fallback(tasks), engine))
    trials = _results(_with_fallback(chosen), engine)
    chosen = _after_refusals(chosen, trials)
    replaced = [new for old, new in zip(tasks, chosen, strict=True) if new is not old]
    others = [task for task in chosen if not task.fallback]
    for reason in {task.job.label: task.reason for task in replaced}.values():
        say(f"gpu-build: {reason}")
    finished = {id(each.job): each for each in [*trials, *_results(others, engine)]}
    return [finished[id(task.job)] for task in chosen]


def stored(tasks: list[Task], engine: Engine) -> list[Done]:
    """As `cached`, but only of those that need no compiler."""
    return _stored(_after_refusals(tasks, _stored(_with_fallback(tasks), engine)), engine)


def quietly(task: Task, cache: Cache) -> Result:
    """For a caller that keeps the result itself."""
    ((_, encoded),) = pool.run([task], 1, cache)
    return _DECODER.decode(encoded)


def fallbacks(tasks: list[Task], finished: Finished) -> list[Task]:
    """Wait for these tasks, and return the fallbacks that their refusals call for."""
    results = {index: _DECODER.decode(encoded) for index, encoded in finished}
    done = [Done(task.tool, task.job, results[index]) for index, task in enumerate(tasks)]
    pairs = zip(tasks, _after_refusals(tasks, done), strict=True)
    return [new for old, new in pairs if new is not old]


def _with_fallback(tasks: list[Task]) -> list[Task]:
    return [task for task in tasks if task.fallback]


def _after_refusals(tasks: list[Task], trials: list[Done]) -> list[Task]:
    """One refusal counts for all jobs of those sources, so that one compiler makes their images."""
    # The jobs of the same sources share their files.
    refusals = {id(each.job.files): each.result.refusal for each in trials if each.result.refusal}
    chosen = []
    for task in tasks:
        refusal = refusals.get(id(task.job.files))
        if task.fallback and refusal:
            reason = f"{task.fallback.reason}\n  {refusal}"
            chosen.append(dataclasses.replace(task.fallback, reason=reason))
        else:
            chosen.append(task)
    return chosen


def _keys(tasks: list[Task], engine: Engine) -> list[str]:
    return cache_keys(tasks, engine.builders.toolchains(tasks))


def _stored(tasks: list[Task], engine: Engine) -> list[Done]:
    """Those that a cache can answer."""
    keys = _keys(tasks, engine)
    return _done(tasks, keys, _look_up(dict(zip(keys, tasks, strict=True)), engine))


def _results(tasks: list[Task], engine: Engine) -> list[Done]:
    keys = _keys(tasks, engine)
    keyed = dict(zip(keys, tasks, strict=True))
    results = _look_up(keyed, engine)
    missing = {key: task for key, task in keyed.items() if key not in results}
    if results:
        say(f"gpu-build: {len(results)} of {len(keyed)} jobs are in the cache")
    if missing:
        try:
            results |= _compile(missing, engine)
        finally:
            engine.caches.local.trim()
    return _done(tasks, keys, results)


def _done(tasks: list[Task], keys: list[str], results: dict[str, Result]) -> list[Done]:
    pairs = zip(tasks, keys, strict=True)
    found = [(task, results[key]) for task, key in pairs if key in results]
    return [Done(task.tool, task.job, places.with_paths(task, result)) for task, result in found]


def _look_up(tasks: dict[str, Task], engine: Engine) -> dict[str, Result]:
    """The stored results whose files outside the job are still as their compiler found them."""

    def read(key: str, value: bytes) -> Result | None:
        try:
            result = _DECODER.decode(value)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise Damaged from None
        # These are written to disk, and another machine may have named them.
        if not all(map(_PLAIN_FILE_NAME.fullmatch, result.files)):
            raise Damaged
        now = engine.builders.states(tasks[key], result.outside)
        return result if now == result.outside else None

    return engine.caches.get(tasks, read, lambda _, result: not result.has_local_paths)


def _compile(tasks: dict[str, Task], engine: Engine) -> dict[str, Result]:
    keys = sorted(tasks, key=lambda key: _start_order(tasks[key]))
    results: dict[str, Result] = {}
    warned: set[tuple[str, str]] = set()
    with contextlib.closing(engine.builders.run([tasks[key] for key in keys])) as finished:
        for index, encoded in finished:
            key = keys[index]
            task = tasks[key]
            result = _DECODER.decode(encoded)
            if result.wanted:
                raise withholding.left_out_error(task.job, result.wanted[0])
            # Warnings quote sources and paths, and only the build that compiles shows them.
            lasting = msgspec.msgpack.encode(msgspec.structs.replace(result, warnings=""))
            engine.caches.put(key, lasting, share=not result.has_local_paths)
            results[key] = result
            what = " ".join([task.job.label, *map(str, task.job.targets)])
            if result.refusal:
                what += " needs another compiler"
            say(f"gpu-build: [{len(results)}/{len(keys)}] {what}")
            # A tool says the same of a source for each target.
            speaker = (task.job.label, task.tool.name)
            if result.warnings and speaker not in warned:
                warned.add(speaker)
                say(result.warnings.rstrip())
    return results


def _start_order(task: Task) -> tuple[int, int]:
    """Within a turn the longest first, so that no worker is left alone at the end."""
    return task.tool.turn, -sum(map(len, task.job.files.values()))
