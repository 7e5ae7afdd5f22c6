"""Picks the configuration of a kernel that has @triton.autotune, and keeps that choice."""

from __future__ import annotations

import sys
from _thread import RLock

from .. import values
from ..disk_cache import Entry
from ..modules import Module
from .calls import Call, Interface
from .forms import Form, Forms

MAX_KEYS = 4096


class Tuner:
    def __init__(self, module: Module, interface: Interface, forms: Forms) -> None:
        self._module = module
        self._interface = interface
        self._forms = forms
        self._lock = RLock()  # so that no two threads time each other's trials
        self._chosen: dict[object, Form] = {}

    def choose(self, call: Call) -> tuple[Form, bool]:
        """Also tells whether the choice is settled, so that the same call may always get it."""
        if len(call.configs) == 1 or not call.is_placed or sys.is_finalizing():
            return self._forms.first(call), True
        key = self._key(call)
        if form := self._chosen.get((key, call.device)):
            return form, True
        with self._lock:
            form = self._chosen.get((key, call.device)) or self._stored_or_timed(call, key)
            if not form:
                return self._forms.first(call), False
            if len(self._chosen) >= MAX_KEYS:
                self._chosen.clear()
            self._chosen[key, call.device] = form
        return form, True

    def _key(self, call: Call) -> str:
        """Aligned and general code may each have another best configuration."""
        interface = self._interface
        scalars = [name for name in call.present if name not in interface.pointers]
        numbers = [_number(call.values[name]) for name in interface.key if name in scalars]
        return repr([call.choice.values, call.configs, call.kept, numbers])

    def _stored_or_timed(self, call: Call, key: str) -> Form | None:
        device = call.device
        interface = self._interface
        entry = Entry("tuning", [interface.digest, interface.name, device.name, device.arch, key])
        if (form := self._stored(call, entry)) or call.is_traced:
            return form
        from .trials import NoMemory, Trials

        first = self._forms.first(call)
        candidates = [self._forms.best(call, config) for config in call.configs]
        try:
            trials = Trials(self._module, call, interface.reset_to_zero)
            form = trials.fastest([each for each in candidates if each])
        except NoMemory as error:
            import warnings

            message = f"{interface.name} is not tuned, and uses its first configuration: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            return first
        # Processes that tuned at the same time mostly agree on the first one's result.
        if form and not self._stored(call, entry):
            entry.write(b"%d" % form.config)
        return form and (self._stored(call, entry) or form)

    def _stored(self, call: Call, entry: Entry) -> Form | None:
        data = entry.read() or b""
        is_usable = data.isdigit() and int(data) in call.configs
        return self._forms.best(call, int(data)) if is_usable else None


def _number(value: object) -> object:
    """The same for a number of any library. The launch refuses what is none."""
    for convert in (lambda: values.integer("word", value, 64), lambda: values.real(value, 8)):
        try:
            return convert()
        except (TypeError, ValueError):
            continue
    return None
