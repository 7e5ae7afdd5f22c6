"""Generates fast paths: short functions that repeat a launch which has passed every check.

Each takes only arguments of the same types, tests them again, packs them in one call and launches.
A call that it does not take, or that the driver refuses, goes to the next fast path, and finally to
the checked path.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .drivers import Header, Packet
from .guards import Guards
from .launch import MAX_BLOCK, MAX_GRID
from .launch_specs import LaunchSpec

MAX_PATHS = 16
ABSENT = object()  # for an argument that was not given by position

# A launch takes its slot out of the list while it uses it, so that no other thread writes to it.
SOURCE = """
def launch(shape, {params}/, *more, **named):
    ready = False
    try:
        {unpack}
        if not (more or named) and {tests}:
            try:
                memory, fire, _ = slot = slots.pop()
            except IndexError:
                memory, fire, _ = slot = new_slot()
            {packing}
            ready = {long_enough}
    except refusals:
        pass
    if ready:  # outside the try, or a signal handler's exception would repeat the launch
        {firing}
        slots.append(slot)
        if not status:
            return None
    return fallback(shape, {names}*more, **named)
"""
FIRE = """status = fire()
        if status:
            status = function.retry(fire)"""
FIRE_IN_ORDER = """if {is_alone}:
            status = fire() and function.retry(fire)
        else:
            status = function.device.fire_in_order(fire, stream_0, [{others}], {wait})
            if status:
                function.fail_after_launch(status)
            status = status is None"""


class Writer:
    """Generates one fast path. The result is the function `scope["launch"]`."""

    def __init__(self, spec: LaunchSpec, fallback: Callable[..., None]) -> None:
        self._spec = spec
        self._guards = guards = Guards()
        function = spec.function
        mode = spec.mode

        def new_slot() -> tuple[object, Callable[[], int], Packet]:
            packet, fire = function.prepare(mode)
            return packet.memory, fire, packet  # which owns what its header points to

        self.scope = guards.scope
        self.scope.update(function=function, fallback=fallback, slots=[], new_slot=new_slot)
        self.scope.update(shape_type=spec.shape_type, absent=ABSENT)
        guards.tests.append("type(shape) is shape_type")
        unpack, header = self._subscript() if spec.shape_type is tuple else self._config()
        streams = self._streams()
        names = [f"a{index}" for index in range(len(spec.inputs))]
        for name, item in zip(names, spec.inputs, strict=True):
            guards.add(name, item)
        guards.put(spec.header_offset, Header.FORMAT, ", ".join([*header, streams[0]]))
        packer, packed = guards.packer()
        self.scope["pack"] = packer.pack_into
        source = SOURCE.format(
            unpack=unpack,
            params="".join(f"{name}=absent, " for name in names),
            names="".join(f"{name}, " for name in names),
            tests=" and ".join(guards.tests),
            packing="; ".join([f"pack(memory, 0, {packed})", *guards.patches()]),
            long_enough=function.lengths.as_source(guards) if function.lengths else "True",
            firing=self._firing(streams),
        )
        exec(compile(source, f"<launch {function.name}>", "exec"), self.scope)

    def _subscript(self) -> tuple[str, list[str]]:
        """Return the statement that unpacks kernel[grid, block], and the header's values."""
        grid_target, grid = self._sizes(0, "grid", MAX_GRID)
        block_target, block = self._sizes(1, "block", MAX_BLOCK)
        # As a float, a product of NumPy's small integers cannot wrap around.
        threads = " * 1.0 * ".join(size for size in block if size != "1")
        self._guards.tests.append(f"{threads} <= {self._spec.function.max_threads:d}")
        return f"{grid_target}, {block_target} = shape", [*grid, *block, "0"]

    def _sizes(self, position: int, what: str, limits: tuple[int, ...]) -> tuple[str, list[str]]:
        tests = self._guards.tests
        rank = self._spec.ranks[position]
        sizes = [f"{what}_{axis}" for axis in "xyz"[: rank or 1]]
        if rank:
            tests.append(f"type(shape[{position}]) is tuple")
        for size, limit in zip(sizes, limits, strict=False):
            tests.append(f"0 < {size} <= {limit}")
        target = f"[{', '.join(sizes)}]" if rank else sizes[0]
        return target, [*sizes, "1", "1"][:3]

    def _config(self) -> tuple[str, list[str]]:
        """Return what `_subscript` does, for a Config. Its sizes have been checked already."""
        self.scope["extras"] = self._spec.extras
        self._guards.tests += [
            "shape.extras == extras",
            "0 not in shape.grid",
            f"shape.threads <= {self._spec.function.max_threads:d}",
            "shape.shared <= function.shared_limit",
            "shape.stream is not None" if self._spec.names_stream else "shape.stream is None",
        ]
        return "pass", ["*shape.grid", "*shape.block", "shape.shared"]

    def _streams(self) -> list[str]:
        """Return the expression for the launch's stream, and then those for the other streams."""
        spec = self._spec
        asked = ["shape.stream"] if spec.names_stream else []
        for number, source in enumerate(spec.streams):
            self.scope[f"ask_{number}"] = source.ask
            asked.append(f"ask_{number}().{source.probe}".rstrip("."))
        if len(asked) == 1 and not spec.borrows:
            return asked
        names = [f"stream_{number}" for number in range(len(asked))]
        for name, question in zip(names, asked, strict=True):
            self._guards.tests.append(f"({name} := {question}) >= 0")
        self._guards.export_stream = names[0]
        return names

    def _firing(self, streams: list[str]) -> str:
        borrows = self._spec.borrows
        if len(streams) == 1 and not borrows:
            return FIRE
        is_alone = "False" if borrows else " == ".join(streams)
        return FIRE_IN_ORDER.format(is_alone=is_alone, others=", ".join(streams[1:]), wait=borrows)


class Chain:
    """The fast paths of one kernel. Each falls back to the next."""

    def __init__(self, checked_path: Callable[..., None]) -> None:
        self._checked_path = checked_path
        self._keys: list[object] = []
        self._last_scope: dict[str, Any] = {}
        self.first = checked_path

    def _last_resort(self, /, *args: object, **named: object) -> None:
        return self._checked_path(*[each for each in args if each is not ABSENT], **named)

    def add(self, spec: LaunchSpec) -> bool:
        if not spec.is_possible or spec.key in self._keys or len(self._keys) == MAX_PATHS:
            return False
        scope = Writer(spec, self._last_resort).scope
        if self._keys:
            self._last_scope["fallback"] = scope["launch"]
        else:
            self.first = scope["launch"]
        self._last_scope = scope
        self._keys.append(spec.key)
        return True
