"""Finds how many results an operator has before any call, by tracing it on made-up arguments."""

from __future__ import annotations

from contextlib import suppress
from itertools import product
from typing import Any

from . import Framework
from .definitions import Definition
from .scalars import Scalar
from .torch_schemas import Form
from .tracing import Trace

SIZE = 64
DIMENSIONS = (2, 1, 3, 4, 5)
DTYPES = ("float32", "float16", "int32")
EXAMPLES = {"int": 1, "float": 1.0, "number": 1, "str": "", "dtype": "float32"}


class Trial(Trace):
    ignores_launches = True  # which would refuse most made-up arguments


def result_count(framework: Framework, definition: Definition) -> int | None:
    """Return the number of new results, or None if it varies or no trial gets through the body.

    A wrong number costs no more than a clear error, because each call counts its own.
    """
    counts = set()
    for flag in (False, True):
        for dtype, dimensions in product(DTYPES, DIMENSIONS):
            with suppress(Exception):  # the body has refused these arguments
                trial = Trial(framework, definition.name)
                args = _made_up(trial, definition, (SIZE,) * dimensions, dtype, flag)
                counts.add(Form.of(trial.run(definition, args), args).new_count)
                break
    return counts.pop() if len(counts) == 1 else None


def _made_up(
    trial: Trial, definition: Definition, shape: tuple[int, ...], dtype: str, flag: bool
) -> list[Any]:
    """Return arguments. With `flag`, each bool is true and each optional argument is given."""
    args = []
    declared = definition.signature.parameters.values()
    for parameter, each in zip(definition.parameters, declared, strict=True):
        scalar = parameter.scalar
        is_switch = each.default is None or type(each.default) is bool
        if each.default is not each.empty and not (flag and is_switch):
            args.append(each.default)
        elif scalar:
            args.append(_example(scalar, flag))
        else:
            args.append(trial.allocate(None, shape, dtype, is_zeroed=False))
    return definition.with_plain_scalars(args, trial.framework.dtype)


def _example(scalar: Scalar, flag: bool) -> Any:
    if scalar.choices:
        items = [scalar.choices[-flag]] * len(scalar.elements)
    else:
        items = [EXAMPLES.get(each, flag) for each in scalar.elements]
    return items if scalar.container else items[0]
