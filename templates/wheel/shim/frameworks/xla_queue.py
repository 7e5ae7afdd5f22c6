"""Waits for the calls that XLA has accepted, and has not yet handed to a device.

JAX returns before a program has run. A device takes a thread's programs in order, so to wait for
them all is to run one more that does nothing, and to wait for that. A GPU has one stream for all
threads. On the CPU, the programs of other threads are found by their results.
"""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from ..drivers import CPU, Device


class Queue:
    def __init__(self, jax: Any) -> None:
        self._jax = jax
        self._process: int | None = os.getpid()
        self._markers: dict[Any, Any] = {}  # the program that does nothing, by JAX's device
        self._latest: dict[int, Any] = {}  # by thread
        self._faults: list[str] = []
        atexit.register(self._before_exit)  # later than JAX's own, so it runs first

    def drain(self, device: Device | None = None) -> None:
        """Wait until XLA has nothing left for this device, or for any."""
        if not self._may_wait():
            return
        if not device or device.driver.vendor == CPU:
            self._drain_cpu()
        if not device or device.driver.vendor != CPU:
            gpus = [each for each in self._jax.local_devices() if each.platform == "gpu"]
            self._wait_for(
                [each for each in gpus if not device or each.local_hardware_id == device.index]
            )

    def note_result(self, result: Any) -> None:
        """Keep a small result of this thread's latest program, whose others may be dropped."""
        self._latest[threading.get_ident()] = result

    def note_fault(self, message: str) -> None:
        """Keep the first fault of a call that has no result to carry it."""
        if not self._faults:
            self._faults.append(message)

    def take_fault(self) -> str | None:
        return self._faults.pop() if self._faults else None

    def _may_wait(self) -> bool:
        # A forked process has none of XLA's threads. And a thread that Python did not start may be
        # one of them, in a callback, which would wait for itself.
        is_foreign = type(threading.current_thread()).__name__ == "_DummyThread"
        return os.getpid() == self._process and not is_foreign

    def _drain_cpu(self) -> None:
        try:
            hosts = self._jax.local_devices(backend="cpu")
        except RuntimeError:  # JAX_PLATFORMS leaves it out
            return
        self._wait_for(hosts)
        for array in self._jax.live_arrays("cpu"):
            try:
                if not array.is_ready():
                    array.block_until_ready()
            except RuntimeError:  # it was donated meanwhile, or has an error that its user will get
                continue

    def _wait_for(self, devices: Iterable[Any]) -> None:
        for theirs in devices:
            if theirs not in self._markers:
                self._compile_apart(theirs)
            self._markers[theirs]().block_until_ready()

    def _compile_apart(self, theirs: Any) -> None:
        """Compile on a new thread, because this one may be in a trace, where no mesh can be set."""
        with ThreadPoolExecutor(1) as pool:
            try:
                compiled = pool.submit(self._compile_marker, theirs)
            except RuntimeError:  # Python is exiting, and starts no thread
                return self._compile_marker(theirs)
        return compiled.result()

    def _compile_marker(self, theirs: Any) -> None:
        jax = self._jax
        sharding = jax.sharding.SingleDeviceSharding(theirs)
        with jax.set_mesh(None), jax.disable_jit(False):
            self._markers[theirs] = jax.jit(lambda: False, out_shardings=sharding).lower().compile()

    def _before_exit(self) -> None:
        """Let the CPU's programs end. Once Python exits, their calls could not get the GIL."""
        if self._may_wait():
            self._drain_cpu()
        self._markers.clear()
        self._latest.clear()
        self._process = None  # JAX shuts down next, and a finaliser may still synchronise
