"""Holds what a device gives to the recorded answers."""

import math
from collections.abc import Iterator
from types import ModuleType

from . import recorded, running
from .function import Arguments, Bound, Call, Function, Group
from .kinds import BOOL, F32, Kind, Pair, Real
from .recorded import Recorded
from .running import Answer

# The recorded result and the one that is checked may each be a whole bound from the true one.
SIDES = 2
F32_SIGN = 0x80000000
F32_EXPONENT = 0x7F800000


def is_special(arguments: Arguments, result: float) -> bool:
    """Is it a case such as exp(0), log(0) or pow(x, 0), whose result the C standard fixes?"""
    if result not in (0, 1, -1, math.inf, -math.inf):
        return False
    if all(argument in (0, 1, -1) for argument in arguments):
        return True
    return any(argument == 0 or not math.isfinite(argument) for argument in arguments)


def real_agrees(
    kind: Real, arguments: Arguments, expected_bits: int, found_bits: int, bound: Bound | None
) -> bool:
    expected = kind.value(expected_bits)
    found = kind.value(found_bits)
    if expected_bits == found_bits or (math.isnan(expected) and math.isnan(found)):
        return True
    if bound is None or math.isnan(expected) or math.isnan(found):
        return False
    zeros_of_two_signs = expected == found
    if zeros_of_two_signs or is_special(arguments, expected):
        return False
    # An error may carry a result over the largest number, to infinity.
    expected = kind.clamp(expected)
    call = Call(arguments, expected, kind.ulp(expected))
    return abs(kind.clamp(found) - expected) <= SIDES * bound(call)


def agrees(
    function: Function,
    kind: Kind,
    arguments: Arguments,
    expected: int,
    found: int,
    bound: Bound | None,
) -> bool:
    if function.exact_nan or not isinstance(kind, Real | Pair):
        return expected == found
    if isinstance(kind, Real):
        return real_agrees(kind, arguments, expected, found, bound)
    for half in (0, 1):
        own = tuple(each[half] if isinstance(each, tuple) else each for each in arguments)
        bits = kind.split(expected)[half], kind.split(found)[half]
        if not real_agrees(kind.element, own, *bits, bound):
            return False
    return True


def _flushed_exact(plain: int, fast: int) -> list[int]:
    """Return the exact result, flushed, if it is subnormal and the fast function gives a NaN."""
    is_subnormal = not plain & F32_EXPONENT
    return [plain & F32_SIGN] if is_subnormal and math.isnan(F32.value(fast)) else []


def wrong_rows(
    function: Function, answers: Recorded, found: Answer, fast_math: bool
) -> Iterator[int]:
    """Fast-math allows a worse result and does not demand it, so there either recording will do."""
    accepted = [answers.plain]
    bound = function.bound
    if fast_math:
        accepted.append(answers.fast_math)
        bound = function.fast_math_bound or bound
    for index, row in enumerate(function.rows):
        result = found.results[index]
        expected = [answer.results[index] for answer in accepted]
        if fast_math and found.kind is F32:
            expected += _flushed_exact(*expected)
        if result in expected:
            continue
        arguments = tuple(
            kind.value(bits) for kind, bits in zip(function.parameters, row, strict=True)
        )
        if function.unspecified and function.unspecified.applies(*arguments):
            continue
        if not any(
            agrees(function, found.kind, arguments, each, result, bound) for each in expected
        ):
            yield index


def difference(
    function: Function, answers: Recorded, found: Answer, fast_math: bool, examples: int = 1
) -> str | None:
    """How a function's results differ from the recorded ones, or None."""
    expected = answers.fast_math if fast_math else answers.plain
    is_allowed_bool = function.may_give_bool and found.kind == BOOL
    if found.kind != expected.kind and not is_allowed_bool:
        return f"gives {found.kind.name}, but CUDA gives {expected.kind.name}"
    wrong = list(wrong_rows(function, answers, found, fast_math))
    if not wrong:
        return None
    lines = [f"{len(wrong)} of {len(function.rows)} results differ"]
    for index in wrong[:examples]:
        row = zip(function.parameters, function.rows[index], strict=True)
        arguments = ", ".join(kind.show(bits) for kind, bits in row)
        lines.append(
            f"row {index}: ({arguments}) gives {found.kind.show(found.results[index])}, "
            f"but CUDA gives {expected.kind.show(expected.results[index])}"
        )
    return "\n    ".join(lines)


def differences(
    module: ModuleType, group: Group, fast_math: bool, examples: int = 1
) -> Iterator[str]:
    """A message for each function of the group that differs on this module's device."""
    for function in group.functions:
        try:
            answers = recorded.read(group, function)
            found = running.run(module, function)
            message = difference(function, answers, found, fast_math, examples)
        except (running.NoAnswer, module.gpu.Error) as error:
            message = str(error)
        if message:
            yield f"{function.name}: {message}"
