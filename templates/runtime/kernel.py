"""A kernel as its caller sees it."""

import math
import operator
from collections.abc import Callable, Sequence
from ctypes import c_int, c_size_t, c_void_p
from importlib import import_module
from typing import Any

from .driver import Device
from .fast import Recipe
from .launch import Arguments, Config, Function, RareConfig, checked_config, dimensions
from .loader import Loader

try:
    from .plans import Launcher
except ImportError:  # the wheel has no C launcher, or one for another platform
    from .fast import Launcher  # type: ignore[assignment]

Dimensions = int | Sequence[int]
START = "gpu_build_start"  # a program's entry, which only program.py launches


class Param:
    def __init__(self, record: dict[str, Any]) -> None:
        self.name, self.type, self._layout = record["name"], record["type"], record["layout"]
        self.size = self._layout["size"]

    def __repr__(self) -> str:
        return f"{self.type} {self.name}"


class Kernel(Launcher):
    """Launch with kernel[grid, block](*arguments), or kernel.configure(...)(*arguments)."""

    __iter__ = None  # or Python would iterate by subscripting for ever

    def __init__(self, loader: Loader, name: str, params: list[dict[str, Any]]) -> None:
        super().__init__()
        self._loader, self.name, self._has_run = loader, name, False
        self.params, self.param_count = tuple(map(Param, params)), len(params)
        self._functions: dict[Device, Function] = {}

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.params))})"

    def __reduce__(self) -> Any:
        return _find, (self._loader.name, self.name)

    def __call__(self, *args: object, **named: object) -> None:
        raise TypeError(f"{self.name} needs a grid and a block: {self.name}[grid, block](...)")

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
        config = checked_config(self.name, grid, block, shared, stream)
        if cluster is None and device is None and not cooperative:
            return self[config]
        sizes = () if cluster is None else dimensions(self.name, "cluster", cluster, config.grid)
        if any(map(operator.mod, config.grid, sizes)):
            raise ValueError(f"{self.name}: grid {grid} is no multiple of cluster {cluster}")
        rare = config._replace(cluster=sizes, cooperative=bool(cooperative), device=device)
        return self[RareConfig(*rare)]

    def handle(self, device: object = None) -> int:
        """The CUfunction or hipFunction_t."""
        return int(self._function(self._loader.device(device)).handle)

    def occupancy(self, block: Dimensions, shared: int = 0, device: object = None) -> int:
        """How many such blocks run at once on one multiprocessor."""
        config = checked_config(self.name, 1, block, shared)
        function = self._function(self._loader.device(device))
        function.allow(config)
        query = (c_void_p(function.handle), math.prod(config.block), c_size_t(config.shared))
        return int(function.device.get(c_int, "OccupancyMaxActiveBlocksPerMultiprocessor", *query))

    def _function(self, device: Device) -> Function:
        if device not in self._functions:
            self._functions.setdefault(device, Function(self._loader, self.name, device))
        return self._functions[device]

    def _in_order(self, args: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = [param.name for param in self.params]
        rest = names[len(args) :]
        # A name that is a Python keyword may be written with an underscore after it.
        given = {key if key in rest else key.removesuffix("_"): named[key] for key in named}
        for key in given.keys() - set(rest):
            fault = "two values for" if key in names else "an unknown argument"
            raise TypeError(f"{self!r} got {fault} {key!r}")
        if (count := len(args) + len(named)) != self.param_count or len(given) != len(named):
            missing = ", ".join(name for name in rest if name not in given)
            hint = f"; missing: {missing}" if missing else ""
            raise TypeError(f"{self!r} takes {self.param_count} arguments, and got {count}{hint}")
        return (*args, *(given[name] for name in rest))

    def _config(self, shape: Any) -> Config:
        if isinstance(shape, Config):
            return shape
        if not isinstance(shape, tuple) or len(shape) != 2:
            raise TypeError(f"{self.name}: write {self.name}[grid, block](...), or use configure()")
        return checked_config(self.name, *shape)

    def _convert(self, config: Config, args: tuple[Any, ...]) -> Arguments:
        arguments = Arguments(self._loader, self.name, config.stream)
        for param, value in zip(self.params, args, strict=True):
            arguments.add(f"parameter {param.name!r} ({param.type})", param._layout, value)
        return arguments

    def _checked_call(self, shape: Any, /, *args: Any, **named: Any) -> None:
        if named:
            return self[shape](*self._in_order(args, named))
        config = self._config(shape)
        arguments = self._convert(config, self._in_order(args, {}))
        function = self._function(arguments.place(config.device))
        function.run(config, arguments)
        if self._has_run:  # a kernel that runs once does not pay for a fast path
            with self._loader.lock:
                self._learn(Recipe(function, shape, arguments))
        self._has_run = True


def _find(module: str, name: str) -> object:
    return getattr(import_module(module), name)


def kernels_of(loader: Loader) -> dict[str, Kernel]:
    records = loader.manifest["kernels"].items()
    kernels = {name: Kernel(loader, name, record["params"]) for name, record in records}
    kernels.pop(START, None)
    for name, members in loader.manifest["overloads"].items():
        from .overloads import Overloads

        kernels[name] = Overloads(loader, name, [kernels[member] for member in members])
    return kernels
