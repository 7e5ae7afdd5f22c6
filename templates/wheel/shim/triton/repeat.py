"""Makes short functions that choose again as the complete path has chosen.

Each serves arrays of certain types. It looks the form up by all that the choice depended on, the
promises among it, and the form's own fast path then checks the arguments.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..launch import Diverted
from .calls import ALIGNMENT, HIDDEN_ARGUMENTS, MISSING, Call, Interface, Promise, python_value
from .forms import Form

MAX_REPEATERS = 16
MAX_KEYS = 4096
PREFIX = "gpu_build_"  # takes the place of $, so that no parameter has one of our names

SOURCE = """
def $call($grid, /, {parameters}, **$unknown):
    try:
        $form = $forms[{key}] if {tests} else None
    except $Exception:
        $form = None
    if $form is None:
        return $fallback($grid, {handed_on}, **$unknown)
    if $callable($grid):
        $grid = $grid({{{by_name}**$form.constexprs}})
    try:
        $launch = $form.launches[$grid]
    except $Exception:
        $launch = None
    ($launch or $form.remember($grid))({arguments})

def $key({parameters}):
    return {key}
"""


class Repeaters:
    """Those of one kernel, each handing on to the one that was made before it."""

    def __init__(self, interface: Interface, complete_path: Callable[..., None]) -> None:
        self._interface = interface
        self._scopes: dict[object, dict[str, Any]] = {}
        self.first = complete_path

    def learn(self, call: Call, form: Form, has_several_devices: bool) -> None:
        key = self._key(call, has_several_devices)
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
            self._scopes[identity] = self._write(call, key, kinds)
        if scope := self._scopes.get(identity):
            forms = scope[f"{PREFIX}forms"]
            if len(forms) >= MAX_KEYS:
                forms.clear()
            try:
                found = scope[f"{PREFIX}key"](*call.args, **call.named)
                if _kept(found, call) == call.kept:
                    forms[found] = form
            except (TypeError, ArithmeticError):  # a number of an unusual type
                return

    def _key(self, call: Call, has_several_devices: bool) -> str | None:
        """An expression, unless an argument can be read only by the complete path."""
        interface = self._interface
        numbers = {name: name for name in call.present}
        parts = list(interface.keywords)
        for name in [each for each in interface.pointers if each in numbers]:
            view = call.views.get(name)
            if view and view.address_probe and "dtype" in view.probes:
                numbers[name] = f"{name}.{view.address_probe}"
            elif type(call.values[name]) is not int or has_several_devices:
                return None
            if view and len(interface.spellings[name]) > 1:
                parts.append(f"{name}.dtype")
        if has_several_devices:
            # The form itself holds the other arrays to the device of the first.
            places = [
                f"{name}.{probe}"
                for name, view in call.views.items()
                for probe in view.probes
                if "device" in probe or probe == "is_cuda"
            ]
            if not places:
                return None
            parts += [each for each in places if each.startswith(f"{places[0].partition('.')[0]}.")]
        parts += [
            name for name in interface.key if name in numbers and name not in interface.pointers
        ]
        parts += [_test(promise, numbers) for promise in call.choice.promises]
        return f"({''.join(f'{each}, ' for each in parts)})"

    def _write(self, call: Call, key: str, kinds: dict[str, type]) -> dict[str, Any]:
        interface = self._interface
        only_named = [name for name in interface.keywords if name not in interface.params]
        if not all(name.isidentifier() for name in (*interface.params, *only_named)):
            raise ValueError(f"the manifest has a parameter of {interface.name} that is no name")
        scope: dict[str, Any] = {"forms": {}, "fallback": self.first, "missing": MISSING}
        scope.update(Exception=Exception, callable=callable, type=type, Diverted=Diverted)
        tests = ["not $more", "not $unknown", "$type($grid) is not $Diverted"]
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


def _kept(key: tuple[object, ...], call: Call) -> list[int]:
    """The promises that a key says are kept. It is wrong for c_int(1), which does not equal 1."""
    tests = key[len(key) - len(call.choice.promises) :]
    return [number for number, is_kept in enumerate(tests, start=1) if is_kept]


def _test(promise: Promise, numbers: dict[str, str]) -> str:
    tests = [f"{numbers[name]} == 1" for name in promise.ones]
    if promise.multiples:
        together = " | ".join(numbers[name] for name in promise.multiples)
        tests.append(f"not ({together}) & {ALIGNMENT - 1}")
    return " and ".join(tests) or "True"
