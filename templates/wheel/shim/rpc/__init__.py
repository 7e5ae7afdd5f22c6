"""Answers a kernel's calls to the host. Only in wheels built with rpc = true.

The thread that launches such a kernel serves it until it ends, and makes no driver call in that
time. A helper thread makes the calls that may block. So no lock of the driver can stall the
server, and a handler's exception is raised where the kernel was launched.
"""

from __future__ import annotations

import ctypes
import struct
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from ..arguments import Arguments
from ..drivers import Device
from ..errors import Error
from ..launch import Config, Function
from ..manifest import Image, Signature
from ..modules import Module
from .collector import paused_collector
from .server import PORTS, SIZE, Handlers, Server

STATE_SYMBOL = "gpu_build_rpc"
# On the device: the address of the shared memory, a flag that stops all threads, the ports' locks.
STATE = struct.Struct(f"<Q4x{4 * PORTS}x")
DEFAULT_STREAMS = (0, 2)  # the current context's default stream, and the thread's

_serving = threading.local()


class HostCalls:
    """The handlers of one module, and a channel for each of its images on each device."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._handlers: dict[str, Callable[..., Any]] = {}
        self._channels: dict[tuple[Image, Device], Channel] = {}

    def handler(self, target: Callable[..., Any] | str) -> Any:
        name = target if isinstance(target, str) else target.__name__
        declared = self._module.manifest.host_functions
        if name not in declared:
            raise ValueError(
                f"{self._module.name} declares no host function {name!r} with GPU_HOST_FUNCTION. "
                f"It has: {', '.join(declared)}"
            )

        def register(function: Callable[..., Any]) -> Callable[..., Any]:
            self._handlers[name] = function
            return function

        return register if isinstance(target, str) else register(target)

    def make_function(
        self, module: Module, signature: Signature, image: Image, device: Device
    ) -> Function:
        if not image.calls_host:
            return Function(module, signature, image, device)
        function = ServedFunction(module, signature, image, device)
        function.open_channel = partial(self._channel, image, device)
        return function

    def _channel(self, image: Image, device: Device) -> Channel:
        with self._module.lock:
            if (image, device) not in self._channels:
                self._channels[image, device] = Channel(self._module, image, device, self._handlers)
            return self._channels[image, device]


class ServedFunction(Function):
    is_repeatable = False
    open_channel: Callable[[], Channel]

    def submit(self, config: Config, stream: int, arguments: Arguments) -> None:
        if getattr(_serving, "now", False):
            raise Error(f"{self.name} was launched from a handler, which must not use the GPU")
        if self.device.is_capturing(stream):
            raise Error(f"{self.name} calls the host, so it cannot be captured in a graph")
        if sys.is_finalizing():
            raise Error(f"{self.name} calls the host, which cannot answer while Python exits")
        if stream in DEFAULT_STREAMS:  # the helper thread may have another default stream
            self.device.wait_for(stream)
        launch = super().submit

        def launch_and_wait() -> None:
            launch(config, stream, arguments)
            self.device.wait_for(stream)

        self.open_channel().serve(launch_and_wait)


class Channel:
    """The server of one image on one device."""

    def __init__(self, module: Module, image: Image, device: Device, handlers: Handlers) -> None:
        address = device.allocate_pinned(SIZE)
        ctypes.memset(address, 0, SIZE)
        self._device = device
        self._server = Server(address, module.manifest.host_functions.values(), handlers)
        self._state = device.variable(module.upload(image, device), STATE_SYMBOL)
        self._lock = threading.Lock()
        self._is_clean = False

    def serve(self, kernel: Callable[[], None]) -> None:
        """Run `kernel` on a helper thread, and answer its calls until it returns."""
        finished = threading.Event()
        failures: list[Exception] = []

        def helper() -> None:
            try:
                kernel()
            except Exception as error:
                failures.append(error)
            finally:
                finished.set()

        def start() -> None:
            try:
                threading.Thread(target=helper, daemon=True).start()
            except RuntimeError:  # no thread could be made, so there is no kernel to wait for
                finished.set()
                raise

        with self._lock:
            if not self._is_clean:  # a stopped kernel leaves its ports locked
                self._device.synchronize()
                self._device.copy_to_device(self._state, STATE.pack(self._server.address))
            self._is_clean = False
            _serving.now = True
            try:
                with paused_collector():
                    self._server.serve(finished, start)
                self._is_clean = not failures
            finally:
                _serving.now = False
        if failures:
            raise failures[0]
