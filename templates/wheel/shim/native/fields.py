"""Gives a struct's field a setter in the C launcher for each kind of value that is set twice."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..arguments import Arguments
from ..drivers import PLAIN_MODE, NativeCalls
from . import launch_specs, plans
from .library import launcher

if TYPE_CHECKING:
    from ..structs import Field

MAX_KINDS = 8  # of one field
NO_SLOT = -1


def learn(field: Field, arguments: Arguments, value: object) -> None:
    """Count a value that has passed the checks."""
    item = launch_specs.Input(field.module, arguments.views, field.layout, value, 0)
    is_pointer = field.layout.kind == "pointer"
    is_simple = len(field.slots) == is_pointer and item.way not in ("borrowed", "struct")
    if not is_simple or not item.is_repeatable:
        return
    key = repr([each.identity for each in item.walk()])
    with field.module.lock:
        if key not in field.times_set and len(field.times_set) == MAX_KINDS:
            return
        field.times_set[key] = field.times_set.get(key, 0) + 1
        if field.times_set[key] != 2:
            return
        device = item.view.device if item.view else None
        calls = device.native_calls(0, PLAIN_MODE) if device else NativeCalls()
        field.native = field.native or launcher.new_descriptor(field)
        slot = field.slots[field.start] if is_pointer else NO_SLOT
        launcher.add_setter(field.native, plans.Input(item, calls, None), slot)
        field.describe(field.native)
