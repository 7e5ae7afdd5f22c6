"""A kernel as its caller sees it."""

from __future__ import annotations

import os
import sys
from ctypes import c_int, c_size_t, c_void_p
from functools import partial
from types import MethodType

from . import arrays, launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .driver import Device
    from .loader import Loader

    Dimensions = int | Sequence[int]

MAX_FAST_PATHS = 16


class Subscript:
    _call: Callable[..., None]

    def __getitem__(self, shape: tuple[Dimensions, Dimensions]) -> Callable[..., None]:
        return MethodType(self._call, shape)  # the cheapest way to bind an argument


native: Any = None
if not TYPE_CHECKING and os.path.exists(os.path.join(os.path.dirname(__file__), "_native.abi3.so")):
    try:
        from . import _native as native
    except ImportError:
        pass  # another platform's or Python's build: the Python path does the same, slower
    else:
        Subscript = native.Subscript


class Param:
    def __init__(self, record: dict[str, Any]) -> None:
        self._layout: dict[str, Any] = record["layout"]
        self.name: str = record["name"]
        self.type: str = record["type"]
        self.size: int = self._layout["size"]

    def __repr__(self) -> str:
        return f"{self.type} {self.name}"


class Kernel(Subscript):
    """Launch with kernel[grid, block](*arguments), or kernel.configure(...)(*arguments)."""

    __iter__ = None  # or Python would iterate by subscripting for ever

    def __init__(self, loader: Loader, name: str, record: dict[str, Any]) -> None:
        self._loader, self.name, self._sources = loader, name, record["sources"]
        self.params = tuple(map(Param, record["params"]))
        self.param_count: int = record["param_count"]
        self._labels = [f"parameter {param.name!r} ({param.type})" for param in self.params]
        self._functions: dict[Device, launch.Function] = {}
        self._call = self._checked_call
        self._seen: set[object] | None = None

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.params))})"

    def __reduce__(self) -> Any:
        return _find, (self._loader.name, self.name)

    def __call__(self, *args: object, **named: object) -> None:
        raise TypeError(
            f"{self.name} needs a grid and a block: write {self.name}[grid, block](...)"
        )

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
    ) -> Callable[..., None]:
        """A launch that can be kept and called many times."""
        config = launch.Config(self.name, (grid, block), shared)
        config.stream = None if stream is None else arrays.stream_handle(stream)
        if cluster is None and device is None and not cooperative:
            shape = launch.Configured((config.grid, config.block, config.shared, config.stream))
            shape.owner = stream
            return self[shape]
        config.cooperative, config.device = bool(cooperative), device
        if cluster is not None:
            config.cluster = launch.dimensions(self.name, "cluster", cluster, config.grid)
            if any(blocks % size for blocks, size in zip(config.grid, config.cluster, strict=True)):
                raise ValueError(f"{self.name}: grid {grid} is no multiple of cluster {cluster}")
        # The stream goes along, so that its owner does not destroy it.
        return partial(self._configured_call, config, stream)

    def handle(self, device: object = None) -> int:
        """The CUfunction or hipFunction_t."""
        return self._function(self._loader.device(device)).handle

    def occupancy(self, block: Dimensions, shared: int = 0, device: object = None) -> int:
        """How many such blocks run at once on one multiprocessor."""
        config = launch.Config(self.name, (1, block), shared)
        function = self._function(self._loader.device(device))
        function.allow(config.block, config.shared)
        x, y, z = config.block
        query = (c_void_p(function.handle), x * y * z, c_size_t(config.shared))
        return int(function.device.get(c_int, "OccupancyMaxActiveBlocksPerMultiprocessor", *query))

    def _function(self, device: Device) -> launch.Function:
        if device not in self._functions:
            self._functions.setdefault(device, launch.Function(self, device))
        return self._functions[device]

    def _in_order(self, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = [param.name for param in self.params[len(args) :]]
        # A name that is a Python keyword may be written with an underscore after it.
        given = {key if key in rest else key.removesuffix("_"): named[key] for key in named}
        for key in given.keys() - set(rest):
            known = any(param.name == key for param in self.params)
            raise TypeError(
                f"{self!r} got {'two values for' if known else 'an unknown argument'} {key!r}"
            )
        if len(args) + len(named) != self.param_count or len(given) != len(named):
            missing = ", ".join(name for name in rest if name not in given)
            raise TypeError(
                f"{self!r} takes {self.param_count} arguments, and got {len(args) + len(named)}"
                + f"; missing: {missing}" * bool(missing)
            )
        return (*args, *(given[name] for name in rest))

    def _convert(
        self, config: launch.Config, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[Kernel, launch.Arguments, list[bytes]]:
        arguments = launch.Arguments(self._loader, self.name, config)
        layouts = (param._layout for param in self.params)
        items = zip(self._labels, layouts, self._in_order(args, named), strict=True)
        return self, arguments, arguments.encode(list(items))

    def _configured_call(
        self, config: launch.Config, _: object, /, *args: Any, **named: Any
    ) -> None:
        self._run(config, args, named)

    def _run(
        self, config: launch.Config, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[launch.Function, launch.Arguments]:
        kernel, arguments, data = self._convert(config, args, named)
        function = kernel._function(arguments.settle()[0])
        launch.run(function, config, arguments, data)
        return function, arguments

    def _checked_call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        if named and self._sources:
            return self[shape](*self._in_order(args, named))
        function, arguments = self._run(launch.Config(self.name, shape), args, named)
        if self._seen is None:
            self._seen = set()  # a kernel that runs once does not pay for a fast path
        elif function.name == self.name and len(self._seen) < MAX_FAST_PATHS:
            from . import fast

            recipe = fast.Recipe(function, shape, self.params, args, arguments)
            if recipe.possible and recipe.key not in self._seen:
                self._seen.add(recipe.key)
                self._call = fast.make(recipe, self._call)
                if native:
                    from .plans import plan

                    native.add_plan(self, plan(recipe))


class Overloads(Kernel):
    """The name that several kernels share. A call goes to the one that takes its arguments."""

    def __init__(self, loader: Loader, name: str, record: Any) -> None:
        self._members = [loader.kernels[member] for member in record]
        super().__init__(loader, name, {"sources": [], "params": [], "param_count": 0})
        del self.params, self.param_count

    def __repr__(self) -> str:
        return " | ".join(map(repr, self._members))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"{self.name} is overloaded, so it has no {name}. Use one of: {self!r}"
        )

    def _function(self, device: Device) -> launch.Function:
        raise TypeError(f"{self.name} is overloaded. Use one of: {self!r}")

    def _convert(
        self, config: launch.Config, args: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[Kernel, launch.Arguments, list[bytes]]:
        fitting, reasons = [], []
        for member in self._members:
            try:
                fitting.append(member._convert(config, args, named))
            except (TypeError, ValueError) as error:
                reasons.append(f"\n  {error}")
        if not fitting:
            raise TypeError(f"no overload of {self.name} takes these arguments:{''.join(reasons)}")
        if len(fitting) > 1:
            names = " and ".join(kernel.name for kernel, _, _ in fitting)
            raise TypeError(f"{self.name}: {names} all take these arguments. Call one by that name")
        return fitting[0]


def _find(module: str, name: str) -> object:
    __import__(module)
    return getattr(sys.modules[module], name)
