"""Finds the user's device variables, and checks that each has one type in all images."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gpu_build_backend.assemble import naming
from gpu_build_backend.assemble.images import Compiled
from gpu_build_backend.assemble.signatures import same_layout
from gpu_build_backend.binary import symbols
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Image, Layout, Variable

_NEVER_WRITTEN = ("$", "__", "_ZT", "gpu_build_", "llvm.")  # by the user's code
_NOT_THE_USERS = (*_NEVER_WRITTEN, "_ZZ")


@dataclass(frozen=True)
class _Found:
    """One variable in one image."""

    image: Image
    symbol: str
    path: naming.Path
    variable: Variable


def collect(images: list[Compiled]) -> dict[str, dict[str, Variable]]:
    """Return the variables by source and then by name, and enter their symbols in the images."""
    found = [
        each for compiled in images if not compiled.image.is_shard for each in _in_image(compiled)
    ]
    names = naming.shortest((each.path for each in found), "::")
    variables: dict[str, dict[str, Variable]] = defaultdict(dict)
    for each in found:
        name = names[each.path]
        image = each.image
        image.globals[name] = each.symbol
        known = variables[image.source].setdefault(name, each.variable)
        if not same_layout(known.layout, each.variable.layout):
            raise BuildError(
                f"variable {name} in {image.source} is {known.type} for one target and "
                f"{each.variable.type} for {image.target}. Use the same type for every target."
            )
    return variables


def in_several_shards(images: list[Compiled]) -> dict[str, str]:
    """Return, by a source's label, a mutable variable of which each shard would have a copy."""
    found = {}
    seen = set()
    for compiled in images:
        image = compiled.image
        label = image.source.rpartition("#")[0] if image.is_shard else image.source
        described = compiled.description.globals
        constant = {symbols.split(key) for key, each in described.items() if each.const}
        own = [*compiled.output.binary.globals, *compiled.hidden_variables]
        names = {symbols.split(each) for each in own if is_the_users_to_write(each)}
        for name in sorted(names - constant, key=str):
            if (label, image.target, name) in seen:
                found[label] = "::".join(name.path)
            seen.add((label, image.target, name))
    return found


def changing(compiled: Compiled, written: Collection[str]) -> set[symbols.Name]:
    """Return the user's variables in an image that may change, given the symbols that kernels write.

    PTX does not say which variables are const. So one changes if Python or a kernel may write it.
    """
    described = compiled.description.globals
    constant = {symbols.split(key) for key, each in described.items() if each.const}
    by_python = [each.symbol for each in _in_image(compiled)]
    own = filter(is_the_users_to_write, [*written, *by_python])
    return set(map(symbols.split, own)) - constant


def is_the_users_to_write(symbol: str) -> bool:
    symbol = symbols.without_file_mark(symbol)
    return not symbol.startswith(_NEVER_WRITTEN) and not symbols.is_in_helper(symbol)


def _in_image(compiled: Compiled) -> Iterator[_Found]:
    described = {symbols.split(key): each for key, each in compiled.description.globals.items()}
    for symbol, size in compiled.output.binary.globals.items():
        name = symbols.split(symbol)
        if symbol.startswith(_NOT_THE_USERS) or name.template_args:
            continue
        variable = described.get(name)
        if variable is None or variable.layout.size != size:
            if compiled.describes_every_variable:
                continue  # the compiler's own
            variable = Variable(f"{size} bytes", Layout("opaque", size), "uint8", [size])
        yield _Found(compiled.image, symbol, name.path, variable)
