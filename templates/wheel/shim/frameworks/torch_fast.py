"""Generates the fast path of an operator in PyTorch, and its node in the autograd graph.

Both take only calls like one that has passed the checks, and read only a few attributes of each
tensor.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .definitions import Definition
from .torch_autograd import Gradient, if_inexact
from .torch_modes import IS_LAZY, IS_WATCHED, Modes

SOURCE = """
def entry({names}):
    if {tests} and (kind := ({kind})) in usual and not ({is_watched}):
        if not ({requires_grad}) or not is_grad_enabled():
            return run({names})
        if kind in checked_backward and not definition.mutated:
            return apply({names})
        return gradient.apply(run, {names})
    return checked_path({names})

def forward(context, {names}):
    result = run({names})
    is_tuple = isinstance(result, tuple)
    context.facts = (is_tuple, {scalars})
    if not definition.backward_reads_output:
        context.save_for_backward({arrays})
    elif is_tuple:
        context.save_for_backward({arrays} *result)
    else:
        context.save_for_backward({arrays} result)
    return result

def backward(context, *grads):
    is_tuple, {scalars} = context.facts
    {arrays} *outputs = saved = context.saved_tensors
    args = ({names})
    is_usual = not is_grad_enabled() and not ({is_watched})
    for each in saved:  # a hook may have unpacked anything
        if each is not None and (type(each) not in plain or not each.is_contiguous()):
            is_usual = False
    for each in grads:
        if each is not None and (type(each) not in plain or {is_lazy}):
            is_usual = False
    if not is_usual:
        return tuple(gradient.of(args, outputs, grads, is_tuple))
    if is_tuple:
        returned = definition.backward(args, tuple(outputs) or None, tuple(map(if_inexact, grads)))
    else:
        returned = definition.backward(args, outputs[0] if outputs else None, grads[0].contiguous())
    return definition.gradients(returned, args)
"""
ARRAY_TEST = "({0} is None or type({0}) in plain and {0}.is_contiguous() and not {0}.is_meta)"


def entry(
    definition: Definition,
    modes: Modes,
    gradient: Gradient,
    usual: set[object],
    run: Callable[..., Any],
    checked_path: Callable[..., Any],
) -> Callable[..., Any]:
    """Return the fast path, which calls `run` if a call's kind is in `usual` at that time.

    Every other call goes to `checked_path`.
    """
    scope: dict[str, Any] = {
        **modes.watchers,
        "plain": modes.plain_types,
        "is_grad_enabled": modes.torch.is_grad_enabled,
        "definition": definition,
        "gradient": gradient,
        "checked_backward": gradient.checked,
        "if_inexact": if_inexact,
        "usual": usual,
        "run": run,
        "checked_path": checked_path,
    }
    exec(compile(_source(definition), f"<operator {definition.name}>", "exec"), scope)
    node = modes.node(definition.name, scope["forward"], scope["backward"])
    scope["apply"] = modes.apply_untransformed(node)
    made: Callable[..., Any] = scope["entry"]
    return made


def _source(definition: Definition) -> str:
    names = [f"a{at}" for at in range(len(definition.parameters))]
    arrays = [names[at] for at in definition.arrays]
    tests = []
    kind = []
    for name, parameter in zip(names, definition.parameters, strict=True):
        if parameter.scalar:
            element = parameter.scalar.elements[0]
            is_plain = parameter.scalar[1:] == (None, False, False, ())
            is_plain = is_plain and element in ("int", "float", "bool")
            tests.append(f"type({name}) is {element}" if is_plain else "False")
            if element == "bool":
                kind.append(name)
        else:
            tests.append(ARRAY_TEST.format(name))
            kind.append(f"None if {name} is None else {name}.dtype")
    return SOURCE.format(
        names=_listed(names),
        arrays=_listed(arrays),
        scalars=_listed([name for name in names if name not in arrays]),
        tests=" and ".join(tests),
        kind=_listed(kind),
        requires_grad=" or ".join(
            f"{name} is not None and {name}.requires_grad" for name in arrays
        ),
        is_watched=IS_WATCHED,
        is_lazy=IS_LAZY,
    )


def _listed(items: list[str]) -> str:
    return " ".join(f"{item}," for item in items)
