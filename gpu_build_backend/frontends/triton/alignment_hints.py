"""Finds in a kernel's Triton IR the alignment hints that would let it load and store whole vectors.

Triton's JIT assumes whatever holds for a call. Ahead of time, each needless assumption, such as
that a count of rows is a multiple of 16, sends calls to the general code. A wrong guess here costs
only speed, because every launch checks its arguments against the hint.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gpu_build_backend.model.manifest import AlignmentHint

ALIGNMENT = 16
_MAX_HINTS = 2
_VALUE = r"%[\w#]+"
_OPERATION = re.compile(r"( *)(?:(%\w+)(?::\d+)? = )?\"?(\w+\.\w+)\"?(.*)")
# The position of each access's mask. Its pointer comes first.
_ACCESSES = {"tt.load": 1, "tt.store": 2, "tt.atomic_rmw": 2}
_SAME_NUMBER = ("tt.splat", "tt.broadcast", "tt.expand_dims", "arith.extsi", "arith.extui")
_UNKNOWN = ("tt.load", "tt.atomic_rmw", "tt.reduce", "tt.reshape", "tt.trans", "tt.dot")
_DIVISIONS = ("arith.divsi", "arith.divui")
# The step of an index along an axis is a parameter's name, or one of these.
_ONE = "1"
_OTHER = "?"


@dataclass(eq=False)
class _Value:
    operation: str
    operands: list[_Value] = field(default_factory=list)
    number: int | None = None  # a constant's value, or the axis that tt.expand_dims adds
    param: str = ""  # the parameter that it equals, if any
    is_uniform: bool = False  # it is made of parameters and constants
    steps: set[tuple[int, str]] = field(default_factory=set)  # pairs of an axis and a step

    def varies_along(self, axis: int | None) -> bool:
        return any(own == axis for own, _ in self.steps)


@dataclass
class _Access:
    pointer: _Value
    mask: _Value | None
    rank: int


def suggest(ir: str, params: Sequence[str]) -> list[AlignmentHint]:
    """Return the alignment hints, strongest first. `params` names the kernel's arguments in `ir`."""
    accesses = list(_accesses(ir, params))
    highest = max((each.rank for each in accesses), default=0)
    candidates = [
        _hint_for(accesses, params),
        _hint_for([each for each in accesses if each.rank == highest], params),
    ]
    # If at most half of the accesses need a guess of which stride is 1, add a hint that leaves
    # them out, so that a wrong guess does not slow the others.
    certain = [each for each in accesses if _contiguous_axis(each) is not None]
    if 2 * len(certain) >= len(accesses):
        candidates.append(_hint_for(certain, params))
    found: list[AlignmentHint] = []
    for each in candidates:
        if each.multiples and each not in found:
            found.append(each)
    return found[:_MAX_HINTS]


def _accesses(ir: str, params: Sequence[str]) -> Iterator[_Access]:
    values = {
        f"%arg{index}": _Value("parameter", param=name, is_uniform=True)
        for index, name in enumerate(params)
    }
    carried: dict[int, list[_Value]] = {}  # loop-carried values, by the body's indentation
    body = ir.partition("tt.func public")[2].partition("tt.func private")[0]
    for indent, result, operation, rest in _OPERATION.findall(body):
        names = re.findall(_VALUE, rest)
        operands = [values.get(name, _Value("")) for name in names]
        if operation == "scf.for":
            counter, start, _, step = names[0], *operands[1:4]
            values[counter] = _Value("arith.addi", [start, step])
            loop = [_Value("carried", [each], steps=each.steps) for each in operands[5::2]]
            carried[len(indent) + 2] = loop
            values |= zip(names[4::2], loop, strict=True)
            values |= {f"{result}#{index}": each for index, each in enumerate(loop)}
            values[result] = loop[0] if loop else _Value("")
        elif operation == "scf.yield":
            for each, following in zip(carried.pop(len(indent), ()), operands, strict=False):
                each.operands.append(following)
        else:
            values[result] = _value(operation, operands, rest)
        if operation in _ACCESSES and operands[0].steps:
            mask = operands[_ACCESSES[operation] :]
            rank = len({axis for axis, _ in operands[0].steps})
            yield _Access(operands[0], mask[0] if mask else None, rank)


def _value(operation: str, operands: list[_Value], text: str) -> _Value:
    if operation in _UNKNOWN:
        return _Value(operation)
    if operation == "tt.make_range":
        return _Value(operation, steps={(0, _ONE)})
    if operation == "arith.constant":
        number = re.match(r" (?:dense<)?(-?\d+)\b(?!\.)", text)
        return _Value(operation, number=int(number[1]) if number else None, is_uniform=True)
    value = _Value(operation, operands)
    value.is_uniform = bool(operands) and all(each.is_uniform for each in operands)
    value.steps = {step for each in operands for step in each.steps}
    if operation in _SAME_NUMBER:
        value.param = operands[0].param
    if operation == "tt.expand_dims":
        value.number = added = int(re.findall(r"axis = (\d+)", text)[0])
        value.steps = {(axis + (axis >= added), step) for axis, step in value.steps}
    elif operation in ("arith.muli", "arith.shli", *_DIVISIONS):
        factor = (operands[0].param or operands[1].param) if operation == "arith.muli" else ""
        value.steps = {
            (axis, factor if factor and step == _ONE else _OTHER) for axis, step in value.steps
        }
    return value


def _contiguous_axis(access: _Access) -> int | None:
    return max((axis for axis, step in access.pointer.steps if step == _ONE), default=None)


def _hint_for(accesses: list[_Access], params: Sequence[str]) -> AlignmentHint:
    ones = set()
    demands = _Demands()
    for access in accesses:
        axis = _contiguous_axis(access)
        strides = {step: own for own, step in sorted(access.pointer.steps) if step in params}
        unit = ""
        if axis is None and strides:
            unit = max(strides, key=params.index)  # strides are passed as arrays list them
            ones.add(unit)
            axis = strides[unit]
        if axis is not None:
            demands.of_number(access.pointer, axis, unit)
            demands.of_mask(access.mask, axis)
    return AlignmentHint(
        multiples=[name for name in params if name in demands.params],
        ones=[name for name in params if name in ones - demands.params],
    )


class _Demands:
    """Collects the parameters that must be multiples of 16 for the accesses to be vectorised.

    An axis of None stands for one that tt.expand_dims adds later.
    """

    def __init__(self) -> None:
        self.params: set[str] = set()
        self._seen: set[tuple[_Value, int | None, str]] = set()

    def of_number(self, start: _Value, start_axis: int | None, unit: str = "") -> None:
        waiting = [(start, start_axis)]
        while waiting:
            value, axis = waiting.pop()
            if (value, axis, unit) in self._seen or value.operation in _DIVISIONS:
                continue
            self._seen.add((value, axis, unit))
            if value.param and value.param != unit:
                self.params.add(value.param)
            waiting += [(each, _inner_axis(value, axis)) for each in _deciding(value, axis, unit)]

    def of_mask(self, value: _Value | None, axis: int | None) -> None:
        """Collect the parameters that must be multiples so that the mask is constant in a vector."""
        if value is None or not value.varies_along(axis):
            return
        for operand in value.operands:
            if value.operation == "arith.cmpi":
                self.of_number(operand, axis)
            elif value.operation != "carried":
                self.of_mask(operand, _inner_axis(value, axis))


def _deciding(value: _Value, axis: int | None, unit: str) -> list[_Value]:
    """Return the operands that must be multiples for the value to be one.

    For a product, one factor is enough.
    """
    operands = value.operands
    if value.operation == "arith.select":
        return operands[1:]
    if value.operation != "arith.muli":
        return operands
    if value.varies_along(axis) or (unit and unit in [each.param for each in operands]):
        return operands
    constants = [each.number for each in operands if each.operation == "arith.constant"]
    if any(number and number % ALIGNMENT == 0 for number in constants):
        return []
    sizes = [each for each in operands if each.is_uniform and each.operation != "arith.constant"]
    return sizes[-1:] or operands


def _inner_axis(value: _Value, axis: int | None) -> int | None:
    if axis is None or value.operation != "tt.expand_dims" or value.number is None:
        return axis
    return None if axis == value.number else axis - (axis > value.number)
