"""Makes a short function that repeats a launch which has passed every check.

It takes only arguments of the same types, tests them again, packs them in one call and launches.
Whatever it does not take, or the driver refuses, goes to `fallback`, which says why.
"""

from __future__ import annotations

import struct
from functools import partial

from . import arrays, values
from .launch import MAX_BLOCK, MAX_GRID, Configured, Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .kernel import Param
    from .launch import Arguments, Function

# Only numbers and our own names are put into this text.
_SOURCE = """
def launch(shape, /, *args, **named):
    try:
        {shape} = shape
        [{names}] = args
        if not named and type(shape) is shape_type and {tests}:
            slot = slots.pop() if slots else Slot(function)
            if slot.shape != shape:
                if not ({limits}):
                    raise ValueError
                pack_shape(slot.buffer, 0, {sizes})
                slot.shape = shape
            pack(slot.buffer, 32, {stream}, {packed})
            failed = {fire}
            slots.append(slot)
            if not failed:
                return None
    except Exception:
        pass
    return fallback(shape, *args, **named)
"""
_PACKED_DIRECTLY = {"int": (int,), "uint": (int,), "float": (float, int), "bool": (bool,)}


class Recipe:
    """What a fast path must test: for each argument its type, and for an array its view."""

    def __init__(
        self,
        function: Function,
        shape: Any,
        params: Sequence[Param],
        args: Sequence[Any],
        arguments: Arguments,
    ) -> None:
        views, device = arguments.views, function.device
        self.function, self.shape_type = function, type(shape)
        self.ranks = [len(part) if type(part) is tuple else 0 for part in shape[:2]]
        self.items = [
            (p._layout, type(a), views.get(id(a))) for p, a in zip(params, args, strict=True)
        ]
        kinds = [(kind, view and view.dtype) for _, kind, view in self.items]
        self.key = (device, self.shape_type, *self.ranks, *kinds)
        # One stream is asked for, so the arrays must not be of two frameworks.
        streams = {
            type(v.value).__module__[:4]: v.ask_stream for v in views.values() if v.ask_stream
        }
        self.stream = next(iter(streams.values()), partial(arrays.ambient_stream, device.index))
        self.has_own_stream = bool(streams)
        several = sum(len(each.devices) for each in function.loader.drivers()) > 1
        # Where no array names the device, it is the caller's current one, which may change.
        placed = not several or any(view.device for view in views.values())
        self.possible = (
            placed
            and len(streams) <= 1
            and not function.image._record.get("rpc")
            and all(view.probes for view in views.values())
            and not any(_needs_all_checks(*item, several) for item in self.items)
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
    scalar = kind in _PACKED_DIRECTLY.get(layout["kind"], ()) and values.code(layout)
    return bool(scalar) or layout["kind"] == "pointer"


def counts_elements(layout: dict[str, Any], view: arrays.View) -> bool:
    """May an array of this type end in the middle of what the pointer points to?"""
    return view.dtype != f"V{layout.get('stride')}" and any(
        d[0] == "V" for d in layout.get("dtypes", ())
    )


def _shape_text(recipe: Recipe) -> tuple[dict[str, str], list[str]]:
    """The parts of the source that concern the shape, and its tests of type."""
    shape, sizes, tests, limits = [], [], [], []
    for position, (rank, tops) in enumerate(zip(recipe.ranks, (MAX_GRID, MAX_BLOCK), strict=True)):
        names = [f"{'gb'[position]}{axis}" for axis in range(rank or 1)]
        shape.append(f"[{', '.join(names)}]" if rank else names[0])
        sizes += [*names, "1", "1"][:3]
        tests += [f"type(shape[{position}]) is tuple"] * bool(rank) + [
            f"type({n}) is int" for n in names
        ]
        limits += [f"0 < {name} <= {top}" for name, top in zip(names, tops, strict=False)]
    limits.append(f"{' * '.join(names)} <= {recipe.function.max_threads:d}")
    text = {"stream": "stream()", "fire": "slot.fire() and run(slot.fire)"}
    if recipe.shape_type is Configured:
        shape, sizes = [*shape, "shared", "given"], [*sizes, "shared"]
        limits.append("shared <= function.shared_limit")
        # Another stream than the arrays' own has to be put in order with it.
        tests += ["given in (None, stream())"] * recipe.has_own_stream
        text["stream"] = "stream() if given is None else given"
    # CUDA refuses a function while another context is current, so it is simply tried. HIP may not.
    if recipe.function.device.driver.vendor == "amd":
        text["fire"] = "run(slot.fire)"
        limits.append("g0 * b0 >> 32 == 0")
    text |= {
        "shape": ", ".join(shape),
        "sizes": ", ".join([*sizes, "0"][:7]),
        "limits": " and ".join(limits),
    }
    return text, tests


def make(recipe: Recipe, fallback: Callable[..., None]) -> Callable[..., None]:
    function = recipe.function
    scope: dict[str, Any] = {"function": function, "fallback": fallback, "stream": recipe.stream}
    scope |= {
        "slots": [],
        "Slot": Slot,
        "run": function.device.run,
        "shape_type": recipe.shape_type,
    }
    text, tests = _shape_text(recipe)
    form, packed = "<Q24x", []
    for index, (layout, kind, view) in enumerate(recipe.items):
        name, size, letter = f"a{index}", layout["size"], values.code(layout) or "Q"
        scope[f"type{index}"] = kind
        tests.append(f"type({name}) is type{index}")
        if view and view.probes:
            for number, (probe, expected) in enumerate(view.probes[0].items()):
                scope[f"expected{index}_{number}"] = expected
                test = f"{name}.{probe} == expected{index}_{number}"
                tests.append(
                    f"{'not ' * (not expected)}{name}.{probe}" if type(expected) is bool else test
                )
            tests += [
                f"(p{index} := {name}.{view.probes[1]})",
                f"not p{index} & {layout.get('align', 1) - 1:d}",
            ]
            tests += [f"not {name}.nbytes % {layout.get('stride', 1):d}"] * counts_elements(
                layout, view
            )
            name = f"p{index}"
        elif kind is type(None):
            name = "0"
        elif not packs_directly(layout, kind):
            scope[f"encode{index}"] = partial(values.encode, layout, address_of=None)  # type: ignore[arg-type]
            name, letter = f"encode{index}({name})", f"{size:d}s"
        form += f"{letter}{-size % 8:d}x"
        packed.append(name)
    scope |= {"pack": struct.Struct(form).pack_into, "pack_shape": struct.Struct("<7I").pack_into}
    names = ", ".join(f"a{index}" for index in range(len(packed)))
    source = _SOURCE.format(
        names=names, tests=" and ".join(tests), packed=", ".join(packed), **text
    )
    exec(compile(source, f"<launch {function.name}>", "exec"), scope)
    return scope["launch"]  # type: ignore[no-any-return]
