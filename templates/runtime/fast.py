"""Makes short functions that repeat a launch which has passed every check.

Each takes only arguments of the same types, tests them again, packs them in one call and launches.
What it does not take, or the driver refuses, goes to the next, and at last to the complete path.
"""

import struct
from collections.abc import Callable, Iterator
from functools import partial
from types import MethodType
from typing import Any

from . import arrays, values
from .launch import HEADER, MAX_BLOCK, MAX_GRID, Arguments, Config, Function

MAX_PATHS = 16
# Only numbers and our own names are put into this text.
_SOURCE = """
import struct

def launch(shape, /, *args, **named):
    ready = False
    try:
        {shape} = shape
        [{names}] = args
        if not named and type(shape) is shape_type and {tests}:
            buffer, fire = slot = slots.pop() if slots else function.slot()
            pack(buffer, 0, {packed})
            ready = True
    except (TypeError, ValueError, ArithmeticError, RuntimeError, IndexError, struct.error):
        pass
    if ready:  # outside the try, or a signal handler's exception would repeat the launch
        failed = fire() and function.device.run(fire)
        slots.append(slot)
        if not failed:
            return None
    return fallback(shape, *args, **named)
"""
_PACKED_DIRECTLY = {"int": (int,), "uint": (int,), "float": (float, int), "bool": (bool,)}


class Recipe:
    """What a fast path must test: for each argument its type, and for an array its view."""

    def __init__(self, function: Function, shape: Any, arguments: Arguments) -> None:
        self.function, self.shape_type, self.items = function, type(shape), arguments.items
        self.ranks = [len(part) if type(part) is tuple else 0 for part in shape[:2]]
        kinds = ((kind, view and view.dtype) for _, kind, view in self.items)
        self.key = (function.device, self.shape_type, *self.ranks, *kinds)
        views = {view for _, _, view in self.items if view}
        self.streams = {view.framework: view.ask_stream for view in views if view.ask_stream}
        ambient = partial(arrays.ambient_stream, function.device.index)
        self.stream = next(iter(self.streams.values()), ambient)
        # With several devices, a plain address must be looked up, and the current one may change.
        several = len(function.loader.devices(None)) > 1
        plain = (type(None),) if several else (type(None), int)
        pointers = [item for item in self.items if item[0]["kind"] == "pointer"]
        self.possible = (
            self.shape_type in (tuple, Config)
            and not function.image._record.get("rpc")
            and len(self.streams) <= 1  # or two frameworks' streams must be put in order
            and len(pointers) == arguments.address_count
            and all(view.probes if view else kind in plain for _, kind, view in pointers)
            and (bool(views) or not several)
        )


def packs_directly(layout: values.Layout, kind: type) -> bool:
    """Does the struct module check this type as values.encode would?"""
    scalar = kind in _PACKED_DIRECTLY.get(layout["kind"], ()) and values.code(layout)
    return bool(scalar) or layout["kind"] == "pointer"


def encoder(layout: values.Layout) -> Callable[[Any], bytes]:
    def refuse(layout: values.Layout, value: object) -> int:
        raise TypeError("an address inside a value needs the complete path")

    return partial(values.encode, layout, address_of=refuse)


def stride_to_test(layout: values.Layout, view: arrays.View) -> int:
    """1, unless an array of this type may end in the middle of what the pointer points to."""
    records = [name for name in layout.get("dtypes", ()) if name[0] == "V"]
    return layout.get("stride", 1) if records and view.dtype not in records else 1


def _shape_text(recipe: Recipe) -> tuple[str, list[str], list[str]]:
    """The names that the shape unpacks to, its tests, and the header's values."""
    shape, tests, packed = [], [], []
    for at, (rank, limits) in enumerate(zip(recipe.ranks, (MAX_GRID, MAX_BLOCK), strict=True)):
        sizes = [f"size{at}{axis}" for axis in range(rank or 1)]
        shape.append(f"[{', '.join(sizes)}]" if rank else sizes[0])
        tests += [f"type(shape[{at}]) is tuple"] if rank else []
        tests += [f"0 < {size} <= {limit}" for size, limit in zip(sizes, limits, strict=False)]
        packed += [*sizes, "1", "1"][:3]
    # As a float, a product of NumPy's small integers cannot wrap around.
    tests.append(f"{' * 1.0 * '.join(sizes)} <= {recipe.function.max_threads:d}")
    if recipe.shape_type is tuple:
        return ", ".join(shape), tests, [*packed, "0", "stream()"]
    tests.append("shared <= function.shared_limit")
    if recipe.streams:  # another stream than the arrays' own has to be put in order with it
        tests.append("given in (None, own := stream())")
    packed += ["shared", "own" if recipe.streams else "stream() if given is None else given"]
    return ", ".join([*shape, "shared", "given", "*_"]), tests, packed


def _array_tests(name: str, layout: values.Layout, view: arrays.View) -> Iterator[str]:
    """They leave the array's address in a variable, whose name ends in _at."""
    for number, (probe, expected) in enumerate(view.probes.items()):
        if type(expected) is bool:
            yield f"{name}.{probe}" if expected else f"not {name}.{probe}"
        else:
            yield f"{name}.{probe} == {name}_{number}"
    if (stride := stride_to_test(layout, view)) > 1:
        yield f"not {name}.nbytes % {stride:d}"
    yield f"({name}_at := {name}.{view.address_probe})"
    yield f"not {name}_at & {layout.get('align', 1) - 1:d}"


def _compile(recipe: Recipe, fallback: Callable[..., None]) -> dict[str, Any]:
    """Returns the globals of the new function, which is `launch` among them."""
    scope = {"function": recipe.function, "stream": recipe.stream, "shape_type": recipe.shape_type}
    (shape, tests, packed), form = _shape_text(recipe), HEADER
    names = [f"a{index}" for index in range(len(recipe.items))]
    for name, (layout, kind, view) in zip(names, recipe.items, strict=True):
        scope[f"{name}_type"], letter, value = kind, values.code(layout) or "Q", name
        tests.append(f"type({name}) is {name}_type")
        if view:
            scope |= {f"{name}_{n}": expected for n, expected in enumerate(view.probes.values())}
            tests += _array_tests(name, layout, view)
            value = f"{name}_at"
        elif not packs_directly(layout, kind):
            scope[f"{name}_encode"] = encoder(layout)
            value, letter = f"{name}_encode({name})", f"{layout['size']:d}s"
        elif kind is type(None):
            value = "0"
        form += f"{letter}{-layout['size'] % 8:d}x"
        packed.append(value)
    scope |= {"pack": struct.Struct(form).pack_into, "fallback": fallback, "slots": []}
    text = {"names": ", ".join(names), "tests": " and ".join(tests), "packed": ", ".join(packed)}
    source = _SOURCE.format(shape=shape, **text)
    exec(compile(source, f"<launch {recipe.function.name}>", "exec"), scope)
    return scope


class Launcher:
    """The part of a kernel that keeps its fast paths. plans.py has one that adds C to them."""

    _checked_call: Callable[..., None]

    def __init__(self) -> None:
        self._paths: dict[object, dict[str, Any]] = {}
        self._call: Callable[..., None] = self._early_call

    def __getitem__(self, shape: Any) -> Callable[..., None]:
        return MethodType(self._call, shape)  # the cheapest way to bind an argument

    def _early_call(self, /, *args: object, **named: object) -> None:
        """A launch that was kept from before the first fast path gets to use it too."""
        return (self._call if self._paths else self._checked_call)(*args, **named)

    def _learn(self, recipe: Recipe) -> bool:
        if not recipe.possible or recipe.key in self._paths or len(self._paths) == MAX_PATHS:
            return False
        scope = _compile(recipe, self._checked_call)
        if self._paths:  # the one that was last now hands on to this one
            [*self._paths.values()][-1]["fallback"] = scope["launch"]
        else:
            self._call = scope["launch"]
        self._paths[recipe.key] = scope
        return True
