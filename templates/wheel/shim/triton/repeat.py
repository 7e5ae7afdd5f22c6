"""Generates repeaters: short functions that repeat a choice of the checked path.

Each serves arrays of certain types. It looks up the specialization by everything that the choice
depended on, including the alignment hints. The specialization's own fast path then checks the
arguments.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..launch import CapturedShape
from .calls import (
    ALIGNMENT,
    HIDDEN_ARGUMENTS,
    MISSING,
    AlignmentHint,
    Call,
    Interface,
    python_value,
)
from .specializations import Specialization

MAX_REPEATERS = 16
MAX_KEYS = 4096
PREFIX = "gpu_build_"  # takes the place of $, so that no parameter has one of our names

SOURCE = """
def $call($grid, /, {parameters}, **$unknown):
    try:
        $specialization = $specializations[{key}] if {tests} else None
    except $Exception:
        $specialization = None
    if $specialization is None:
        return $fallback($grid, {handed_on}, **$unknown)
    if $callable($grid):
        $grid = $grid({{{by_name}**$specialization.constexprs}})
    try:
        $launch = $specialization.launches[$grid]
    except $Exception:
        $launch = None
    ($launch or $specialization.remember($grid))({arguments})

def $key({parameters}):
    return {key}
"""


class Repeaters:
    """The repeaters of one kernel. Each falls back to the one that was made before it."""

    def __init__(self, interface: Interface, checked_path: Callable[..., None]) -> None:
        self._interface = interface
        self._scopes: dict[object, dict[str, Any]] = {}
        self.first = checked_path

    def learn(self, call: Call, specialization: Specialization, has_several_devices: bool) -> None:
        getters: dict[str, Any] = {}
        key = self._key(call, has_several_devices, getters)
        if key is None:
            return
        interface = self._interface
        kinds = {
            name: type(value)
            for name, value in call.values.items()
            if name in interface.pointers or value is None
        }
        identity = (key, *kinds.items())
        if identity not in self._scopes and len(self._scopes) < MAX_REPEATERS:
            self._scopes[identity] = self._write(call, key, kinds, getters)
        if scope := self._scopes.get(identity):
            specializations = scope[f"{PREFIX}specializations"]
            if len(specializations) >= MAX_KEYS:
                specializations.clear()
            try:
                found = scope[f"{PREFIX}key"](*call.args, **call.named)
                if _hints_met(found, call) == call.hints_met:
                    specializations[found] = specialization
            except (TypeError, ArithmeticError):  # a number of an unusual type
                return

    def _key(self, call: Call, has_several_devices: bool, getters: dict[str, Any]) -> str | None:
        """Return the lookup key's expression, or None if an argument needs the checked path.

        The getters that it calls are added to `getters`.
        """
        interface = self._interface
        numbers = {name: name for name in call.present}
        parts = list(interface.keywords)
        for name in [each for each in interface.pointers if each in numbers]:
            view = call.views.get(name)
            reader = view.reader() if view else None
            if reader and reader.address:
                getters[f"address_{name}"] = reader.address.get
                numbers[name] = f"$address_{name}({name})"
            elif type(call.values[name]) is not int or has_several_devices:
                return None
            if view and len(interface.spellings[name]) > 1:
                parts.append(f"{name}.dtype")
        if has_several_devices:
            # The specialization itself checks that the other arrays are on the first one's device.
            name, view = next(iter(call.views.items()), ("", None))
            reader = view.reader() if view else None
            if not reader or not reader.device:
                return None
            for number, guard in enumerate(reader.device):
                getters[f"device_{number}"] = guard.getter
                parts.append(f"$device_{number}({name})")
        parts += [
            name for name in interface.key if name in numbers and name not in interface.pointers
        ]
        parts += [_test(hint, numbers) for hint in call.choice.hints]
        return f"({''.join(f'{each}, ' for each in parts)})"

    def _write(
        self, call: Call, key: str, kinds: dict[str, type], getters: dict[str, Any]
    ) -> dict[str, Any]:
        interface = self._interface
        only_named = [name for name in interface.keywords if name not in interface.params]
        if not all(name.isidentifier() for name in (*interface.params, *only_named)):
            raise ValueError(f"the manifest has a parameter of {interface.name} that is no name")
        scope: dict[str, Any] = {"specializations": {}, "fallback": self.first, "missing": MISSING}
        scope.update(getters)
        scope.update(Exception=Exception, callable=callable, type=type, CapturedShape=CapturedShape)
        tests = ["not $more", "not $unknown", "$type($grid) is not $CapturedShape"]
        defaults = dict.fromkeys(interface.params, "$missing")
        for name in interface.passed:
            if name in interface.defaults and name not in interface.computed:
                scope[f"default_{name}"] = python_value(interface.defaults[name])
                defaults[name] = f"$default_{name}"
            if name in kinds:
                scope[f"type_{name}"] = kinds[name]
                tests.append(f"$type({name}) is $type_{name}")
            else:
                tests.append(f"{name} is not $missing")
            if name not in kinds and "None" in interface.spellings[name]:
                tests.append(f"{name} is not None")
        parameters = [f"{name}={default}" for name, default in defaults.items()]
        source = SOURCE.format(
            parameters=", ".join([*parameters, "*$more", *(f"{n}=$missing" for n in only_named)]),
            key=key,
            tests=" and ".join(tests),
            handed_on=", ".join([*interface.params, "*$more", *(f"{n}={n}" for n in only_named)]),
            by_name="".join(f"{name!r}: {name}, " for name in interface.passed),
            arguments=", ".join([*call.present, *map(repr, HIDDEN_ARGUMENTS)]),
        )
        scope = {PREFIX + name: value for name, value in scope.items()}
        exec(compile(source.replace("$", PREFIX), f"<choose {interface.name}>", "exec"), scope)
        self.first = scope[f"{PREFIX}call"]
        self.first.__qualname__ = interface.name
        return scope


def _hints_met(key: tuple[object, ...], call: Call) -> list[int]:
    """Return the numbers of the alignment hints that a lookup key says are met.

    The key is wrong for c_int(1), which does not equal 1.
    """
    tests = key[len(key) - len(call.choice.hints) :]
    return [number for number, is_met in enumerate(tests, start=1) if is_met]


def _test(hint: AlignmentHint, numbers: dict[str, str]) -> str:
    tests = [f"{numbers[name]} == 1" for name in hint.ones]
    if hint.multiples:
        together = " | ".join(numbers[name] for name in hint.multiples)
        tests.append(f"not ({together}) & {ALIGNMENT - 1}")
    return " and ".join(tests) or "True"
