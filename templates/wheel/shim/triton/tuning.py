"""Picks the configuration of a kernel that has @triton.autotune, and keeps that choice."""

from __future__ import annotations

import sys
from _thread import RLock

from .. import values
from ..disk_cache import Entry
from ..modules import Module
from .calls import Call, Interface
from .specializations import Specialization, Specializations

MAX_KEYS = 4096


class Tuner:
    def __init__(
        self, module: Module, interface: Interface, specializations: Specializations
    ) -> None:
        self._module = module
        self._interface = interface
        self._specializations = specializations
        self._lock = RLock()  # so that no two threads time each other's trials
        self._chosen: dict[object, Specialization] = {}

    def choose(self, call: Call) -> tuple[Specialization, bool]:
        """Return the specialization to launch, and whether the same call may always get it."""
        if len(call.configs) == 1 or not call.is_placed or sys.is_finalizing():
            return self._specializations.first(call), True
        key = self._key(call)
        if found := self._chosen.get((key, call.device)):
            return found, True
        with self._lock:
            found = self._chosen.get((key, call.device)) or self._stored_or_timed(call, key)
            if not found:
                return self._specializations.first(call), False
            if len(self._chosen) >= MAX_KEYS:
                self._chosen.clear()
            self._chosen[key, call.device] = found
        return found, True

    def _key(self, call: Call) -> str:
        """Return the tuning key of a call.

        It includes the alignment hints, since aligned and general code may tune differently.
        """
        interface = self._interface
        scalars = [name for name in call.present if name not in interface.pointers]
        numbers = [_number(call.values[name]) for name in interface.key if name in scalars]
        return repr([call.choice.values, call.configs, call.hints_met, numbers])

    def _stored_or_timed(self, call: Call, key: str) -> Specialization | None:
        device = call.device
        interface = self._interface
        entry = Entry("tuning", [interface.digest, interface.name, device.name, device.arch, key])
        if (specialization := self._stored(call, entry)) or call.is_traced:
            return specialization
        from .trials import NoMemory, Trials

        first = self._specializations.first(call)
        candidates = [self._specializations.best(call, config) for config in call.configs]
        try:
            trials = Trials(self._module, call, interface.reset_to_zero)
            specialization = trials.fastest([each for each in candidates if each])
        except NoMemory as error:
            import warnings

            message = f"{interface.name} is not tuned, and uses its first configuration: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            return first
        # Processes that tuned at the same time mostly agree on the first one's result.
        if specialization and not self._stored(call, entry):
            entry.write(b"%d" % specialization.config)
        return specialization and (self._stored(call, entry) or specialization)

    def _stored(self, call: Call, entry: Entry) -> Specialization | None:
        data = entry.read() or b""
        is_usable = data.isdigit() and int(data) in call.configs
        return self._specializations.best(call, int(data)) if is_usable else None


def _number(value: object) -> object:
    """Return a key that is equal for equal numbers of any library.

    Return None for what is not a number, which the launch then refuses.
    """
    for convert in (lambda: values.integer("word", value, 64), lambda: values.real(value, 8)):
        try:
            return convert()
        except (TypeError, ValueError):
            continue
    return None
