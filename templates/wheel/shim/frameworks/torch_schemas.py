"""Defines operators in PyTorch's dispatcher, and spells their schemas."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from .definitions import Definition, listed, shaped_as
from .scalars import Scalar

ELEMENTS = {"int": "SymInt", "number": "Scalar", "dtype": "ScalarType"}  # the others are the same
ON_EVERY_DEVICE = "CompositeExplicitAutograd"
NEW = -1

lock = threading.RLock()


class Form(NamedTuple):
    """The structure of a body's result. The dispatcher sees only its new arrays."""

    is_tuple: bool
    sources: tuple[int | None, ...]  # for each item NEW, None, or the position of an argument

    @staticmethod
    def of(result: Any, args: Sequence[Any]) -> Form:
        positions: dict[int, int | None] = {id(each): at for at, each in enumerate(args)}
        positions[id(None)] = None
        sources = [positions.get(id(each), NEW) for each in listed(result)]
        return Form(isinstance(result, tuple), tuple(sources))

    @property
    def new_count(self) -> int:
        return self.sources.count(NEW)

    def new_among(self, result: Any) -> list[Any]:
        pairs = zip(self.sources, listed(result), strict=True)
        return [each for source, each in pairs if source == NEW]

    def result_from(self, new: Sequence[Any], args: Sequence[Any]) -> Any:
        """Rebuild a result from its new arrays and the arguments. This undoes `new_among`."""
        left = iter(new)
        values = [
            None if source is None else next(left) if source == NEW else args[source]
            for source in self.sources
        ]
        return shaped_as(() if self.is_tuple else None, values)


class Library:
    """The library of one operator, with its backward operator and their overloads."""

    def __init__(self, torch: Any, definition: Definition) -> None:
        self._torch = torch
        self._definition = definition
        self.namespace = _identifier(definition.function.__module__ or "operators")
        self._library = torch.library.Library(self.namespace, "FRAGMENT")

    @cached_property
    def name(self) -> str:
        """Return a name that is still free. An earlier operator keeps its own, for its graphs."""
        taken = getattr(self._torch.ops, self.namespace)
        base = _identifier(self._definition.function.__qualname__)
        ordinal = self._definition.ordinal
        name = base if ordinal == 1 else f"{base}_{ordinal}"
        while hasattr(taken, name):
            ordinal += 1
            name = f"{base}_{ordinal}"
        return name

    def parameters(self, may_mutate: bool) -> str:
        written = []
        for at, each in enumerate(self._definition.parameters):
            kind = f"Tensor(a{at}!)?" if each.is_mutated and may_mutate else "Tensor?"
            written.append(f"{_spelled(each.scalar) if each.scalar else kind} {each.name}")
        return ", ".join(written)

    def define(
        self, suffix: str, schema: str, real: Any, fake: Any, with_autograd: Callable[..., Any]
    ) -> Any:
        """Define an overload, and return it.

        `with_autograd` gets a function that goes on below autograd, and then the arguments.
        """
        library = self._library
        name = self.name + suffix
        library.define(name + schema, tags=(self._torch.Tag.pt2_compliant_tag,))
        library.impl(name, real, ON_EVERY_DEVICE)
        self._torch.library.register_fake(f"{self.namespace}::{name}", fake, lib=library)
        packet, _, ending = name.partition(".")
        packets = getattr(self._torch.ops, self.namespace)
        overload = getattr(getattr(packets, packet), ending or "default")

        def at_autograd(keys: Any, *args: Any) -> Any:
            lower_keys = keys.remove(keys.highestPriorityTypeId())
            return with_autograd(lambda *args: overload.redispatch(lower_keys, *args), *args)

        library.impl(name, at_autograd, "Autograd", with_keyset=True)
        return overload


def _identifier(text: str) -> str:
    """Return a valid operator name. PyTorch reserves names such as __main__ that start with __."""
    return re.sub(r"[^A-Za-z0-9_]+", "_", text).lstrip("_") or "operator"


def _spelled(scalar: Scalar) -> str:
    element = scalar.elements[0] if len(set(scalar.elements)) == 1 else "number"
    return ELEMENTS.get(element, element) + "[]" * bool(scalar.container) + "?" * scalar.is_optional


def tensors(count: int) -> str:
    return f"({', '.join(['Tensor'] * count)})"


def as_list(returned: Any) -> list[Any]:
    if returned is None:
        return []
    return list(returned) if isinstance(returned, (tuple, list)) else [returned]


def unlisted(values: list[Any]) -> Any:
    """Return the values as an operator does whose schema counts them."""
    if len(values) > 1:
        return tuple(values)
    return values[0] if values else None
