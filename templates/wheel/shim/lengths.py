"""Checks the lengths that a kernel's table declares. Only in wheels that have one.

The build has parsed each length into steps for a stack machine. The checked path and the C launcher
both follow these steps. Where a number is negative or an array is reversed, they both call
`Length.fault`.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from .arguments import Arguments
from .arrays import View
from .drivers import Header, offsets_of
from .launch import Config
from .manifest import Entry, Layout, Signature


def _quotient(a: int, b: int) -> int:
    """Divide and round towards zero, as C does."""
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _remainder(a: int, b: int) -> int:
    return a - b * _quotient(a, b)


OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": _remainder,
    "min": min,
    "max": max,
}
OPERANDS = ("number", "read")
AXIS_BYTES = 4


class Step(NamedTuple):
    """One instruction of the stack machine.

    It is an operation on the last two values, a `number`, or a `read` from the launch's packet.
    """

    kind: str
    number: int = 0  # or the offset to read at
    size: int = 0
    is_signed: bool = False
    is_argument: bool = False  # it reads an argument, and not a size of the grid or the block

    @property
    def may_be_negative(self) -> bool:
        return self.is_signed or self.number < 0


class Term(NamedTuple):
    """A subexpression of a length, with what the search for strides needs to know about it."""

    is_number: bool  # it is the same in every launch, and has no negative operand
    bare: frozenset[Step]  # the operands that would be strides if this part were a factor
    is_product: bool = False  # it has a stride in it


class Length:
    """The length that one pointer needs, for arrays whose elements have one size."""

    def __init__(self, pointer: Layout, steps: list[Step], unit: int, item_size: int) -> None:
        assert pointer.length
        self.steps = steps
        self.unit = unit  # the size in bytes of the elements that the length counts
        self.name: str = pointer.length["name"]
        self._text: str = pointer.length["text"]
        self._is_strided = pointer.strided
        self._elements = "elements" if unit == item_size else f"elements of {unit} bytes"
        self._operands = [step for step in steps if step.kind in OPERANDS]
        reads = [step for step in steps if step.kind == "read"]
        self.packet_size = max((step.number + step.size for step in reads), default=0)

    def fault(self, packet: Any, before: int, span: int, is_dense: bool = False) -> str:
        """Return why an array with this extent is refused, or "" if it is long enough."""
        values = {step: _operand(step, packet) for step in self._operands}
        try:
            needed = _evaluate(self.steps, values)
            if before or min(values.values()) < 0:
                return self._fault_with_signs(values, needed, before, span)
        except ZeroDivisionError:
            return f"has the length `{self._text}`, which divides by zero"
        return self._shortage(needed, span, "has" if is_dense else "spans")

    def _shortage(self, needed: int, span: int, verb: str) -> str:
        if needed <= span // self.unit:
            return ""
        return (
            f"needs `{self._text}` = {needed} {self._elements}, and the array {verb} "
            f"{span // self.unit}"
        )

    def _fault_with_signs(
        self, values: dict[Step, int], written: int, before: int, span: int
    ) -> str:
        """Return the fault, if any, where an operand is negative or the array is reversed.

        A negative stride adds to the length too, and reaches before the array's address.
        """
        strides, is_subtracted = self._strides
        negative = {step for step, value in values.items() if value < 0}
        backwards = negative & strides
        needed = _evaluate(self.steps, values | {step: -values[step] for step in backwards})
        if is_subtracted:  # then the length itself may turn the sign
            needed = max(needed, written)
        # With no elements, (n - 1) * stride + 1 is negative and needs nothing.
        has_only_backward_strides = backwards and backwards == negative
        least = 1 if negative and self._is_strided and not strides else 0
        if needed < least and not has_only_backward_strides:
            return (
                f"has the length `{self._text}` = {needed}, with a negative number or a reversed "
                "array; pass counts that are not negative, and write a stride as a factor, as in "
                "(n - 1) * stride + 1"
            )
        if needed <= 0 or not (strides or before):
            return self._shortage(needed, span, "spans")
        ahead = _evaluate(self.steps, values | dict.fromkeys(backwards, 0))
        has_behind, has_ahead = before // self.unit, (span - before) // self.unit
        if needed - ahead <= has_behind and ahead <= has_ahead:
            return ""
        advice = "pass the array's own strides" if strides else "write its stride in the length"
        return (
            f"needs `{self._text}` = {needed} {self._elements}, of which {needed - ahead} lie "
            f"before its first, and the array spans {span // self.unit}, of which {has_behind} do; "
            f"{advice}"
        )

    @cached_property
    def _strides(self) -> tuple[set[Step], bool]:
        """Return the operands that are strides, and whether a product with one is subtracted."""
        strides: set[Step] = set()
        is_subtracted = False
        stack: list[Term] = []
        for step in self.steps:
            if step.kind in OPERANDS:
                own = frozenset([step] if step.is_argument or step.may_be_negative else [])
                stack.append(Term(step.kind == "number" and not own, own))
                continue
            right, left = stack.pop(), stack.pop()
            factors = self._factors(left, right) if step.kind == "*" else frozenset()
            strides |= factors
            # The build writes -stride as 0 - stride, and its magnitude is max(stride, -stride).
            is_negation = step.kind == "-" and left.is_number
            keeps_bare = self._is_strided and (is_negation or step.kind in ("min", "max"))
            is_subtracted |= step.kind == "-" and (right.is_product or is_negation)
            bare = left.bare | right.bare if keeps_bare else frozenset()
            is_product = bool(factors) or left.is_product or right.is_product
            stack.append(Term(left.is_number and right.is_number, bare, is_product))
        return strides, is_subtracted

    def _factors(self, left: Term, right: Term) -> frozenset[Step]:
        """Return the operands of a product that count as strides.

        A contiguous array's `n + 2 * padding` has none: a negative padding only shortens the
        length.
        """
        if self._is_strided or not (left.is_number or right.is_number):
            return left.bare | right.bare
        return frozenset()


class Lengths:
    """The lengths of one kernel, with the constants of one image."""

    def __init__(self, signature: Signature, entry: Entry) -> None:
        self._kernel = signature.name
        self._constants = signature.values | entry.constants
        self._offsets = offsets_of(param.size for param in signature.params)
        self._known: dict[tuple[Layout, int], Length] = {}

    def of(self, pointer: Layout, view: View) -> Length | None:
        """Return the pointer's length, if it has one."""
        if not pointer.length:
            return None
        key = (pointer, view.item_size)
        if key not in self._known:
            steps = [self._step(*each) for each in pointer.length["steps"]]
            # A length counts what the pointer points to, and else the array's own elements.
            unit = pointer.stride if pointer.dtypes else view.item_size
            self._known[key] = Length(pointer, steps, unit, view.item_size)
        return self._known[key]

    def _step(self, kind: str, *operands: Any) -> Step:
        if kind == "number":
            return Step(kind, *operands)
        if kind == "constant":
            return Step("number", int(self._constants[operands[0]]))
        if kind == "argument":
            index, offset, size, is_signed = operands
            return Step("read", self._offsets[index] + offset, size, is_signed, is_argument=True)
        if kind in ("grid", "block"):
            start = self._offsets[-1] + getattr(Header, kind).offset
            return Step("read", start + AXIS_BYTES * operands[0], AXIS_BYTES)
        return Step(kind)

    def check(self, config: Config, arguments: Arguments) -> None:
        content = b"".join(item.data + bytes(-len(item.data) % 8) for item in arguments.items)
        packet = content + struct.pack("<6I", *config.grid, *config.block)
        for use in arguments.uses:
            length = self.of(use.pointer, use.view)
            if length and (fault := length.fault(packet, *use.view.extent(), use.view.dense)):
                place = f" at {length.name}" if "." in length.name else ""
                raise ValueError(f"{self._kernel}: {use.label}{place} {fault}")


def _operand(step: Step, packet: Any) -> int:
    if step.kind == "number":
        return step.number
    data = packet[step.number : step.number + step.size]
    return int.from_bytes(data, "little", signed=step.is_signed)


def _evaluate(steps: list[Step], values: Mapping[Step, int]) -> int:
    stack: list[int] = []
    for step in steps:
        if step.kind in OPERANDS:
            stack.append(values[step])
        else:
            right = stack.pop()
            stack.append(OPERATIONS[step.kind](stack.pop(), right))
    return stack.pop()
