"""A kernel: what its caller sees, and where each call goes."""
# Wheels keep this file's docstrings for help(), so private functions have comments instead.

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from types import MappingProxyType, MethodType, SimpleNamespace
from typing import Any

from . import arguments
from .drivers import Device
from .launch import Config, Function, MakeFunction, config_of
from .manifest import Json, Signature
from .modules import Module

Dimensions = int | Sequence[int]


class Dispatcher:
    """The checked path of a kernel, which takes each call that no fast path has taken."""

    # Launch capture sets this. It returns whether an observer has taken the launch.
    capture_launch: Callable[..., bool] | None = None

    def __init__(self, module: Module, signature: Signature, make_function: MakeFunction) -> None:
        self.module = module
        self.signature = signature
        # The C launcher puts its fast paths in front, through these two.
        self.bind: Callable[[Any], Callable[..., None]] = self._bind
        self.learn: Callable[[Function, Any, arguments.Arguments], None] | None = None
        self._make_function = make_function
        self._functions: dict[Device, Function] = {}
        self._has_run = False

    def function(self, device: Device) -> Function:
        if device not in self._functions:
            name = self.signature.name
            image = self.module.choose(f"kernel {name}", self.signature.sources, device, name)
            function = self._make_function(self.module, self.signature, image, device)
            self._functions.setdefault(device, function)
        return self._functions[device]

    def all_constants(self) -> list[Json]:
        """Return the constants of each image that has the kernel."""
        name = self.signature.name
        images = [
            each for source in self.signature.sources for each in self.module.by_source[source]
        ]
        return [image.entry(name).constants for image in images if name in image.kernel_names]

    def run(self, config: Config, converted: arguments.Arguments) -> Function | None:
        """Launch, and return the device's Function in its primary context, or None if captured."""
        if self.capture_launch and self.capture_launch(self, config, converted):
            return None
        device = converted.place(config.device)
        function = self.function(device)
        stream = converted.stream(device)
        twin = device.for_stream(stream)
        if twin is device:
            function.run(config, converted, stream)
        elif _needs_primary_context(function, converted):
            # The primary context's streams are not ordered with those of the caller's context.
            device.synchronize()
            function.run(config, converted, stream)
            device.synchronize()
        else:
            self.function(twin).run(config, converted, stream)
        return function

    def _bind(self, shape: Any) -> Callable[..., None]:
        return MethodType(self._call, shape)

    def _call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        return self.checked_path(shape, args, named)

    def checked_path(self, shape: Any, args: Sequence[Any], named: Json | None) -> None:
        """Launch. `shape` is what the brackets of kernel[...] hold."""
        if named:
            return self.bind(shape)(*arguments.in_order(self.signature, args, named))
        config = config_of(self.signature.name, shape)
        values = arguments.in_order(self.signature, args, {})
        converted = arguments.convert(self.module, self.signature, values, config.stream)
        function = self.run(config, converted)
        if not function:
            return None
        # A kernel that runs once does not pay for a fast path, and at exit none can be imported.
        if self.learn and self._has_run and 0 not in config.grid and not sys.is_finalizing():
            self.learn(function, shape, converted)
        self._has_run = True
        return None


class Launchable:
    """Launch with kernel[grid, block](*arguments), or kernel.configure(...)(*arguments)."""

    __iter__ = None  # or Python would iterate by subscripting for ever

    def __init__(self, module: str, name: str) -> None:
        self._module = module
        self.name = name

    def __reduce__(self) -> Any:
        return _find, (self._module, self.name)

    def __call__(self, *args: object, **named: object) -> None:
        raise TypeError(f"{self.name} needs a grid and a block: {self.name}[grid, block](...)")

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        raise NotImplementedError

    def configure(
        self,
        grid: Dimensions,
        block: Dimensions,
        *,
        shared: int = 0,
        stream: object = None,
        cluster: Dimensions | None = None,
        cooperative: bool = False,
        device: object = None,
        overlap: bool = False,
    ) -> Callable[..., None]:
        """Return a launch that can be kept and called many times."""
        name = self.name
        return self[
            Config(name, grid, block, shared, stream, cluster, cooperative, device, overlap)
        ]


class Kernel(Launchable):
    learn_field: Any = None  # gives the fields of structs setters in the C launcher

    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(dispatcher.module.name, dispatcher.signature.name)
        self._dispatcher = dispatcher
        self.params = dispatcher.signature.params
        self.param_count = len(self.params)
        self.values = dict(dispatcher.signature.values)
        self._agreed_constants: Mapping[str, Any] | None = None

    def __reduce__(self) -> Any:
        return _find, (self._module, self.name.partition("[")[0], self.values)

    def __repr__(self) -> str:
        return repr(self._dispatcher.signature)

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return self._dispatcher.bind(shape)

    @property
    def constants(self) -> Mapping[str, Any]:
        """Return the current device's constants. No device is needed if all targets agree."""
        if self._agreed_constants is None:
            each = self._dispatcher.all_constants()
            if any(other != each[0] for other in each):
                return MappingProxyType(self._function(None).constants)
            self._agreed_constants = MappingProxyType(each[0])
        return self._agreed_constants

    def handle(self, device: object = None) -> int:
        """Return the CUfunction or hipFunction_t."""
        return self._function(device).handle

    def occupancy(self, block: Dimensions, shared: int = 0, device: object = None) -> int:
        """Return how many such blocks run at once on one multiprocessor."""
        config = Config(self.name, 1, block, shared)
        function = self._function(device)
        function.allow(config)
        return function.device.occupancy(function.handle, config.threads, config.shared)

    def max_threads(self, device: object = None) -> int:
        """Return the most threads that a block may have."""
        return self._function(device).max_threads

    def resources(self, device: object = None) -> SimpleNamespace:
        """Return what the kernel uses of a device, and what a launch may still ask for."""
        function = self._function(device)
        registers, local = function.device.thread_needs(function.handle)
        return SimpleNamespace(
            max_threads=function.max_threads,
            registers=registers,
            local=local,
            static_shared=function.device.static_shared(function.handle),
            max_dynamic_shared=function.max_shared,
            constants=MappingProxyType(function.constants),
        )

    def _function(self, device: object) -> Function:
        return self._dispatcher.function(self._dispatcher.module.devices.pick(device))


def _needs_primary_context(function: Function, converted: arguments.Arguments) -> bool:
    # Return whether a launch uses variables, host calls or the arrays of `gpu`. gpu.globals writes
    # in the primary context, and the arrays wait for kernels there.
    if function.image.globals or function.image.calls_host:
        return True
    return any(view.is_ours for view in converted.views.values())


def _find(module: str, name: str, values: Json | None = None) -> object:
    found = getattr(import_module(module), name)
    return found.variant(**values) if values else found
