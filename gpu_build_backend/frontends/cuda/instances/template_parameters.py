"""Binds each of a family's variables to the template parameter that has its name.

Only a compiler knows those names, since the template may come from a header, a macro or one branch
of an #if. So a job asks its own compiler, through template_probes.py, before it names the variants.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from gpu_build_backend.engine.job import Instance
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.errors import BuildError

Parameters = list[str]  # the names in one template's head
# From a variant to the parameters in each declaration of its template's name.
Ask = Callable[[Instance], list[Parameters]]


@contextlib.contextmanager
def bound_by_name(space: Workspace, ask: Ask) -> Iterator[None]:
    """Put the template arguments of the job's instances in order, for the compile in the block."""
    families = {(each.source, each.table): each for each in space.job.instances if each.arguments}
    templates = {family: ask(instance) for family, instance in families.items()}
    instances = [
        _bound(each, templates[each.source, each.table]) if each.arguments else each
        for each in space.job.instances
    ]
    space.job = replace(space.job, instances=tuple(instances))
    yield
    # This is checked after the compile. An error in the source also makes the probe find nothing,
    # and the compiler's own message for that is the better one.
    for family, instance in families.items():
        if not templates[family]:
            raise _refusal(instance, "the compiler does not tell its template's parameters")


def _bound(instance: Instance, templates: list[Parameters]) -> Instance:
    arguments = dict(instance.arguments)
    # An overload with fewer parameters is not the one that is meant, unless it ends in a pack.
    candidates = [each for each in templates if len(each) >= len(arguments)] or templates
    if not candidates:
        return instance
    variables = list(arguments)
    # A declaration that shares no name with the table is ignored, if another one shares some.
    candidates = [each for each in candidates if _places(variables, each)] or candidates
    orders = {
        order
        for each in candidates
        if (order := _order(variables, each)) and not _looks_swapped(order, each)
    }
    if len(orders) != 1:
        heads = " or ".join(dict.fromkeys(f"<{', '.join(each)}>" for each in candidates))
        raise _refusal(instance, f"its template has the parameters {heads}")
    listed = ", ".join(arguments[variable] for variable in orders.pop())
    return replace(instance, expression=f"{instance.table}<{listed}>")


def _order(variables: list[str], parameters: Parameters) -> tuple[str, ...] | None:
    """Return the variables in the template's order, or None if that would be a guess."""
    placed = _places(variables, parameters)
    if all(variables.index(each) == position for position, each in placed.items()):
        return tuple(variables)
    others = [each for each in variables if each not in placed.values()]
    skips_a_parameter = max(placed) >= len(variables)
    if skips_a_parameter or len(others) > 1:
        return None
    return tuple(placed.get(index) or others[0] for index in range(len(variables)))


def _looks_swapped(order: tuple[str, ...], parameters: Parameters) -> bool:
    """Return whether the names of the variables that go by position suggest another order."""
    by_name = _places(list(order), parameters)
    free = [each for index, each in enumerate(parameters) if index not in by_name]
    variables = [each for each in order if each not in by_name.values()]
    pairs = list(zip(variables, free, strict=False))
    for variable, own in pairs:
        others = [each for each in free if _shares_words(variable, each)]
        if others and own not in others:  # as HEIGHT for <TILE_WIDTH, TILE_HEIGHT>
            return True
    for (first, of_first), (second, of_second) in itertools.combinations(pairs, 2):
        fits = _abbreviates(first, of_first) and _abbreviates(second, of_second)
        if not fits and _abbreviates(first, of_second) and _abbreviates(second, of_first):
            return True  # as BN, BM for <BLOCK_M, BLOCK_N>
    # One such likeness may be chance. Two are not, as in HEIGHT, WIDTH for <TileW, TileH>.
    closer_ones = [_closest(variable, own, free) for variable, own in pairs]
    return len(set(closer_ones) - {None}) > 1


def _closest(variable: str, own: str, parameters: Parameters) -> str | None:
    """Return the parameter whose name is most like the variable's, if it is more so than `own`."""
    closest = max(parameters, key=lambda each: _likeness(variable, each))
    return closest if _likeness(variable, closest) > _likeness(variable, own) else None


def _likeness(variable: str, parameter: str) -> int:
    """Return how many pairs of the two names' words are alike, as H and height, or in and Tin."""
    pairs = itertools.product(_words(variable), _words(parameter))
    by_length = [sorted(pair, key=len) for pair in pairs]
    return sum(
        long.startswith(short) or (len(short) > 1 and long.endswith(short))
        for short, long in by_length
    )


def _shares_words(first: str, second: str) -> bool:
    """Return whether one name has all the words of the other."""
    fewer, more = sorted((_words(first), _words(second)), key=len)
    return bool(fewer) and fewer <= more


def _words(name: str) -> set[str]:
    unprefixed = re.sub(r"^k(?=[A-Z])", "", name)
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", unprefixed)}


def _abbreviates(first: str, second: str) -> bool:
    """Return whether the longer name starts like the shorter, and has its letters in order."""
    short, long = sorted((_without_style(first), _without_style(second)), key=len)
    return bool(short and re.match(".*".join(map(re.escape, short)), long))


def _places(variables: list[str], parameters: Parameters) -> dict[int, str]:
    """Return the variables that have a parameter's name, by that parameter's index."""
    positions = {each: _position(each, variables, parameters) for each in variables}
    return {position: each for each, position in positions.items() if position is not None}


def _position(variable: str, variables: list[str], parameters: Parameters) -> int | None:
    """Return the index of the parameter with this name, in any of the usual styles."""
    if variable in parameters:
        return parameters.index(variable)
    alike = [
        index
        for index, each in enumerate(parameters)
        if each not in variables and _without_style(each) == _without_style(variable)
    ]
    return alike[0] if len(alike) == 1 else None


def _without_style(name: str) -> str:
    """Return the same text for BLOCK_SIZE, BlockSize and kBlockSize."""
    return re.sub(r"^k(?=[A-Z])|_", "", name).lower()


def _refusal(instance: Instance, problem: str) -> BuildError:
    variables = ", ".join(variable for variable, _ in instance.arguments)
    return BuildError(
        f"kernels.{instance.table} has the variables {variables}, and {problem}. So it is not "
        "clear which value goes where. Name a variable after each parameter up to the last that "
        f'you set, or write out the arguments in order: expression = "{instance.table}<...>".'
    )
