"""A kernel's compiled specializations, each with the block and shared memory that it needs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..arrays import libraries
from ..drivers import Device
from ..errors import Error
from ..families import Shards
from ..kernel import Dispatcher, Launchable
from ..launch import PLAIN, Config
from ..manifest import Json, variant_name
from ..modules import Module
from ..values import example_of
from .calls import Call, Choice, python_value

GENERAL = 0  # the number of the specialization that has no alignment hint
MAX_GRIDS = 1024
CONFIGURED = "configured"


class Settings:
    """The arguments of configure().

    It acts as a grid function, whose result also carries the stream and the device.
    """

    def __init__(self, grid: Any, stream: object, device: object) -> None:
        self._grid = grid
        self._stream = stream
        self.stream_handle = None if stream is None else libraries.stream_handle(stream)
        self.wanted_device = device

    def __call__(self, arguments: Json) -> tuple[Any, ...]:
        grid = self._grid(arguments) if callable(self._grid) else self._grid
        return CONFIGURED, grid, self._stream, self.wanted_device


class Specialization:
    """One compiled specialization of a Triton kernel on one device."""

    def __init__(
        self, kernel: Launchable, dispatcher: Dispatcher, config: int, needs: Json
    ) -> None:
        self._kernel = kernel
        self._needs = needs
        self.dispatcher = dispatcher
        self.config = config
        values = dispatcher.signature.values
        self.constexprs = {name: python_value(values[name]) for name in values if name[0] != "#"}
        self.launch_count = 0
        self.launches: dict[object, Callable[..., None]] = {}  # by grid

    def settings(self, grid: Any) -> Config:
        name = self._kernel.name
        grid, stream, device = _unpacked(grid)
        grid = tuple(map(example_of, grid)) if type(grid) in (tuple, list) else example_of(grid)
        blocks = self._needs.get("cluster")  # that run one program together
        if blocks:
            x, y, z = Config(name, grid, 1).grid
            grid = (x * blocks, y, z)
        return Config(
            name,
            grid,
            self._needs["threads"],
            shared=self._needs["shared"],
            stream=stream,
            cluster=blocks,
            cooperative=self._needs.get("cooperative", False),
            device=device,
            overlap=self._needs.get("overlap", False),
        )

    def bind(self, grid: Any) -> Callable[..., None]:
        config = self.settings(grid)
        if 0 in config.grid:
            return _no_launch
        if config.shared or config.stream is not None or config.extras != PLAIN:
            return self._kernel[config]
        x, y, z = config.grid
        return self._kernel[x if y == z == 1 else config.grid, config.threads]  # which is quicker

    def remember(self, grid: Any) -> Callable[..., None]:
        launch = self.bind(grid)
        sizes, _, _ = _unpacked(grid)
        # A size may be given as a tensor, whose value can change, so only integers are cached.
        if all(type(each) is int for each in (sizes if type(sizes) is tuple else [sizes])):
            if len(self.launches) >= MAX_GRIDS:
                self.launches.clear()
            try:  # noqa: SIM105  contextlib is slow to import
                self.launches[grid] = launch
            except TypeError:  # its stream or its device has no hash
                pass
        return launch


def _unpacked(grid: Any) -> tuple[Any, object, object]:
    """Return a grid's sizes, stream and device."""
    if type(grid) is tuple and grid and grid[0] is CONFIGURED:
        return grid[1], grid[2], grid[3]
    return grid, None, None


def _no_launch(*args: object) -> None:
    """Do nothing, as Triton does for an empty grid."""


class Specializations:
    def __init__(
        self,
        module: Module,
        name: str,
        shards: Shards,
        make_kernel: Callable[[str], Launchable],
        make_dispatcher: Callable[[str], Dispatcher],
    ) -> None:
        family = module.manifest.families[name]
        self._module = module
        self._name = name
        self._shards = shards
        self._make_kernel = make_kernel
        self._make_dispatcher = make_dispatcher
        self._variables: list[str] = family["variables"]
        self._shards_of = {tuple(values): own for values, _, own in family["variants"]}
        self._found: dict[tuple[tuple[Any, ...], Device], Specialization | None] = {}

    def has_any(self, choice: Choice, config: int) -> bool:
        numbers = range(len(choice.hints) + 1)
        return any((*choice.values.values(), config, each) in self._shards_of for each in numbers)

    def best(self, call: Call, config: int) -> Specialization | None:
        """Return the first specialization that runs on the call's device, or None.

        Only those whose alignment hints the call meets are tried, and then the general one.
        """
        for number in (*call.hints_met, GENERAL):
            row = (*call.choice.values.values(), config, number)
            with self._module.lock:
                if (row, call.device) not in self._found:
                    self._found[row, call.device] = self._open(row, call.device)
            if specialization := self._found[row, call.device]:
                return specialization
        return None

    def first(self, call: Call) -> Specialization:
        """Return the best specialization of the first configuration that can run."""
        for config in call.configs if call.is_placed else ():
            if specialization := self.best(call, config):
                return specialization
        if call.is_traced:  # it may run elsewhere, and is checked there
            return self._any_general(call)
        device = call.device
        variant = variant_name(self._name, call.choice.values) if call.choice.values else self._name
        targets = ", ".join(dict.fromkeys(each.target for each in self._module.manifest.images))
        raise Error(
            f"{variant} has no image that runs on {device}, with {device.max_shared} bytes of shared "
            f"memory and a driver for {device.driver.release(device.driver.version)}. Its module is "
            f"built for {targets}. Use smaller blocks, or if Triton supports this GPU: "
            f"{self._module.rebuild_advice(device)}"
        )

    def _any_general(self, call: Call) -> Specialization:
        rows = [(*call.choice.values.values(), config, GENERAL) for config in call.configs]
        for row in rows:
            with self._module.lock:
                if specialization := self._open(row, None):
                    return specialization
        raise Error(f"{self._name} was built for no target with these values. Use smaller blocks")

    def _open(self, row: tuple[Any, ...], device: Device | None) -> Specialization | None:
        if row not in self._shards_of:
            return None
        for number in self._shards_of[row]:
            self._shards.open(number)
        name = variant_name(self._name, dict(zip(self._variables, row, strict=True)))
        dispatcher = self._make_dispatcher(name)
        (source,) = dispatcher.signature.sources
        image = self._module.best(source, device) if device else self._module.by_source[source][0]
        needs = image.entry(name).constants if image else None
        if not needs or (device and needs["shared"] > device.max_shared):
            return None
        return Specialization(self._make_kernel(name), dispatcher, row[-2], needs)
