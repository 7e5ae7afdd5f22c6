"""Makes a short function that repeats a launch which has passed every check.

It takes only arguments of the same types, tests them again, packs them in one call and launches.
Whatever it does not take, or the driver refuses, goes to `fallback`, which says why.
"""

from __future__ import annotations

import struct
from ctypes import byref, c_uint64
from functools import partial

from . import arrays, values
from .launch import MAX_BLOCK, MAX_GRID, Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .kernel import Param
    from .launch import Arguments, Function

# Only numbers and our own names are put into this text.
_SOURCE = """
def launch(shape, shared, /, *args, **named):
    try:
        {shape} = shape
        [{names}] = args
        if not named and type(shape) is tuple and shared <= function.shared_limit and {tests}:
            slot = buffer, current, probe, fire = slots.pop() if slots else new_slot()
            pack(buffer, 0, {sizes}, shared, stream(), {packed})
            failed = probe() or current.value != token or fire()
            slots.append(slot)
            if not failed:
                return None
    except Exception:
        pass
    return fallback(shape, shared, *args, **named)
"""


class Recipe:
    """What a fast path must test: for each argument its type, and for an array its view."""

    def __init__(self, shape: Any, params: Sequence[Param], args: Sequence[Any], arguments: Arguments) -> None:
        self.ranks = [len(part) if type(part) is tuple else 0 for part in shape]
        views = arguments.views
        self.items = [(p._layout, type(a), views.get(id(a))) for p, a in zip(params, args, strict=True)]
        asked = {view.ask_stream and type(view.value).__module__[:4] for view in views.values()}
        self.key = (arguments.device, *self.ranks, *((kind, v and v.dtype) for _, kind, v in self.items))
        device, _ = arguments.settle()
        streams = [view.ask_stream for view in views.values() if view.ask_stream]
        self.stream = streams[0] if streams else partial(arrays.ambient_stream, device.index)
        several = sum(len(each.devices) for each in arguments._loader.drivers()) > 1
        self.possible = (
            all(view.probes for view in views.values())
            and len(asked - {None}) <= 1
            and not any(_needs_all_checks(layout, kind, view, several) for layout, kind, view in self.items)
        )


def _needs_all_checks(layout: dict[str, Any], kind: type, view: object, several: bool) -> bool:
    if layout["kind"] == "pointer":
        # With several devices, a plain address must be looked up.
        return not view and kind is not type(None) and (kind is not int or several)
    inner = [field["layout"] for field in layout.get("fields", ())] + [layout.get("element")]
    nested = any(each and _needs_all_checks(each, object, None, several) for each in inner)
    return nested or layout["kind"] in ("word", "opaque")


def packs_directly(layout: dict[str, Any], kind: type) -> bool:
    """Does the struct module check this type as values.encode would?"""
    exact = {"int": (int,), "uint": (int,), "float": (float, int), "bool": (bool,), "pointer": (int,)}
    return kind in exact.get(layout["kind"], ()) and bool(values.code(layout) or layout["kind"] == "pointer")


def make(function: Function, recipe: Recipe, fallback: Callable[..., None]) -> Callable[..., None]:
    driver = function.device.driver

    def new_slot() -> tuple[Any, ...]:
        slot, current = Slot(function), c_uint64()
        probe = partial(driver.function("CtxGetCurrent"), byref(current))
        slots_alive.append(slot)
        return slot.buffer, current, probe, slot.fire

    slots_alive: list[Slot] = []
    scope: dict[str, Any] = {"function": function, "fallback": fallback, "stream": recipe.stream}
    scope |= {"slots": [], "new_slot": new_slot, "token": function.device.token}
    shape, sizes, tests = [], [], []
    for letter, rank, limits in zip("gb", recipe.ranks, (MAX_GRID, MAX_BLOCK), strict=True):
        names = [f"{letter}{axis}" for axis in range(rank or 1)]
        shape.append(f"[{', '.join(names)}]" if rank else names[0])
        sizes += [*names, "1", "1"][:3]
        tests += [f"type({n}) is int and 0 < {n} <= {top}" for n, top in zip(names, limits, strict=False)]
        tests += [f"type(shape[{len(shape) - 1}]) is tuple"] * bool(rank)
    tests.append(f"{' * '.join(names)} <= {function.max_threads}")
    if driver.vendor == "amd":
        tests.append("g0 * b0 >> 32 == 0")
    form, packed = "<7I4xQ24x", []
    for index, (layout, kind, view) in enumerate(recipe.items):
        name, size = f"a{index}", layout["size"]
        scope[f"type{index}"] = kind
        tests.append(f"type({name}) is type{index}")
        letter = values.code(layout) or "Q"
        if view and view.probes:
            for number, (probe, expected) in enumerate(view.probes[0].items()):
                scope[f"expected{index}_{number}"] = expected
                tests.append(f"{name}.{probe} == expected{index}_{number}")
            tests.append(f"(p{index} := {name}.{view.probes[1]}) and not p{index} % {layout.get('align', 1):d}")
            tests += [f"not {name}.nbytes % {layout.get('stride', 1):d}"] * (len(layout.get("dtypes", ())) > 1)
            name = f"p{index}"
        elif kind is type(None):
            name = "0"
        elif not packs_directly(layout, kind):
            scope[f"encode{index}"] = partial(values.encode, layout, address_of=None)  # type: ignore[arg-type]
            name, letter = f"encode{index}({name})", f"{size:d}s"
        form += f"{letter}{-size % 8:d}x"
        packed.append(name)
    scope["pack"] = struct.Struct(form).pack_into
    source = _SOURCE.format(
        shape=", ".join(shape),
        names=", ".join(f"a{index}" for index in range(len(packed))),
        tests=" and ".join(tests),
        sizes=", ".join(sizes),
        packed=", ".join(packed),
    )
    exec(compile(source, f"<launch {function.name}>", "exec"), scope)
    return scope["launch"]  # type: ignore[no-any-return]
