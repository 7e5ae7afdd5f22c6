"""Explains a call that has failed inside PyTorch, at no cost to calls that succeed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .definitions import Definition

INT64 = range(-(2**63), 2**63)


def explain_call(torch: Any, definition: Definition, args: Sequence[Any], error: Exception) -> None:
    """Raise an error that names the argument, if there is one that PyTorch cannot pass on."""
    for parameter, value in zip(definition.parameters, args, strict=True):
        start = f"{definition.name}: {parameter.name!r}"
        if parameter.scalar:
            items = value if isinstance(value, (tuple, list)) else [value]
            is_wide = any(type(each) is int and each not in INT64 for each in items)
            if is_wide and f"argument {parameter.name!r}" in str(error):
                raise ValueError(
                    f"{start} is {value}, and PyTorch's dispatcher takes only signed 64-bit "
                    "integers. Pass it as a signed number, and let the kernel convert it"
                ) from error
        elif value is None:
            continue
        elif value.is_nested:
            raise TypeError(f"{start} is nested. Pass its values, or a padded tensor") from error
        elif value.layout is not torch.strided:
            raise TypeError(f"{start} has {value.layout}. Pass its .to_dense()") from error
        elif parameter.is_mutated and (value.is_neg() or value.is_conj()):
            raise ValueError(
                f"{start} is mutated, and is a lazily negated or conjugated view. Pass its .clone()"
            ) from error


def explain_backward(name: str, tensors: Sequence[Any], error: Exception) -> None:
    """Raise an error that names the way out, if autograd has passed a batch of gradients."""
    if any(map(_is_batched, tensors)):
        raise RuntimeError(
            f"the backward function of {name} takes one gradient at a time. Leave out "
            "vectorize=True or is_grads_batched=True"
        ) from error


def _is_batched(tensor: Any) -> bool:
    try:
        tensor.untyped_storage()
    except RuntimeError as error:
        return "Batched" in str(error)
    return False
