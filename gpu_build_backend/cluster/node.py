"""The part that runs in a Dask worker. It loads no compiler: a process of its own does each job."""

from __future__ import annotations

import asyncio
import dataclasses
import functools
import pickle
from typing import Any

import distributed
import msgspec

from gpu_build_backend.cluster import files, processes
from gpu_build_backend.cluster.messages import Answer, Order, Question, Reply
from gpu_build_backend.engine import keys, places, pool
from gpu_build_backend.model.errors import BuildError

_POLL_SECONDS = 0.2


def serve(backend: str, build: str, message: bytes, *bundles: bytes) -> Reply:
    """As a task."""
    return _reply(distributed.get_worker(), backend, build, message, bundles)


async def survey(backend: str, build: str, message: bytes, dask_worker: Any) -> Reply:
    """As a call to every worker, which comes on its event loop and must not hold that up."""
    return await asyncio.to_thread(_reply, dask_worker, backend, build, message, ())


def _reply(
    worker: Any, backend: str, build: str, message: bytes, bundles: tuple[bytes, ...]
) -> Reply:
    name = worker.address if worker.name == worker.address else f"{worker.name} ({worker.address})"
    if backend != keys.backend():
        return name, keys.backend(), b""
    request: Order | Question = pickle.loads(message)
    answer: object
    try:
        with processes.borrowed(build, worker.local_directory) as process:
            match request:
                case Order():
                    answer = _do(worker, process, request, bundles)
                case question:
                    answer = process.ask(question)
    except pool.MachineFault as error:
        # Raised, so that Dask tries again: the machine may just be shutting down.
        raise pool.MachineFault(f"{error}\nThat was on the worker {name}.") from None
    except BuildError as error:
        answer = error
    return name, backend, pickle.dumps(answer)


def _do(worker: Any, process: pool.Worker, order: Order, bundles: tuple[bytes, ...]) -> Answer:
    toolchain = process.ask(functools.partial(keys.toolchain, order.task))
    if toolchain.parts != order.toolchain.parts:
        return toolchain
    job = msgspec.structs.replace(order.task.job, files=files.unpack(order.files, bundles))
    folders = process.ask(functools.partial(places.of, order.task))
    process.start(dataclasses.replace(order.task, job=job), toolchain.unset, folders)
    while not process.connection.poll(_POLL_SECONDS):
        # Dask cannot stop a thread, and only marks its task. It may yet want the task again.
        if worker.state.tasks[worker.get_current_task()].state == "cancelled":
            raise distributed.Reschedule
    return process.finish(job)
