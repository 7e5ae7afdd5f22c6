"""The base for libraries whose arrays have memory, so that a body launches on them directly."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from . import Framework
from .definitions import Definition
from .tracing import Outline

MAX_LAYOUTS = 256


class Eager(Framework):
    @abstractmethod
    def is_dense(self, array: Any) -> bool: ...

    @abstractmethod
    def dense_copy(self, array: Any) -> Any: ...

    def call(self, definition: Definition, args: Sequence[Any]) -> Any:
        return definition.body(*self.for_body(definition, args))

    def for_body(self, definition: Definition, args: Sequence[Any]) -> Sequence[Any]:
        """Return the body's arguments, with dense copies of the arrays that must be dense.

        At each new kind of call, the body is first traced to check that it follows the rules.
        """
        kind = definition.kind_of(args)
        # A body may launch nothing for an empty array, which says nothing of the next call.
        if kind not in self.checked(definition) and Outline(self, definition, args).launches:
            self.checked(definition).add(kind)
        gapped = [
            at
            for at in definition.arrays
            if args[at] is not None and at not in definition.mutated and not self.is_dense(args[at])
        ]
        if not gapped:
            return args
        copied = set(gapped) - self._strided(definition, args)
        return [self.dense_copy(each) if at in copied else each for at, each in enumerate(args)]

    def checked(self, definition: Definition) -> set[object]:
        """Return the kinds of call for which the body has been seen to follow the rules."""
        kinds: set[object] = definition.states.setdefault((self, "checked"), set())
        return kinds

    def _strided(self, definition: Definition, args: Sequence[Any]) -> set[int]:
        """Return the positions of the arrays that go only to `strided` pointers.

        A body may pick its kernel by any size, so the result is cached for exactly these layouts.
        """
        known: dict[object, set[int]] = definition.states.setdefault((self, "strided"), {})
        key = tuple(
            value
            if each.scalar or value is None
            else (value.dtype, value.shape, self.strides(value))
            for each, value in zip(definition.parameters, args, strict=True)
            if not each.scalar or each.scalar.elements != ("float",)
        )
        found = known.get(key)
        if found is None:
            if len(known) >= MAX_LAYOUTS:
                known.clear()
            found = known[key] = Outline(self, definition, args).strided
        return found
