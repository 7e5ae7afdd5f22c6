"""Finds the kernels in each image, with their parameters and their Python names."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from gpu_build_backend.assemble import naming
from gpu_build_backend.assemble.images import Compiled
from gpu_build_backend.binary import layouts, symbols
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Entry, Image, Layout, Param


@dataclass(frozen=True)
class Found:
    """One kernel in one image."""

    compiled: Compiled
    entry: Entry
    params: list[Param]
    identity: naming.Identity
    typed: bool  # the parameters are from debug information, and no guess

    @property
    def image(self) -> Image:
        return self.compiled.image


def in_image(compiled: Compiled) -> Iterator[Found]:
    _check_instances(compiled)
    binary = compiled.output.binary
    names = {symbol: symbols.split(symbol) for symbol in binary.kernels}
    namesakes = Counter((name.path, name.template_args) for name in names.values())
    # A compiler may give an internal symbol another prefix for each target.
    described = {symbols.split(key): each for key, each in compiled.description.kernels.items()}
    # Only where an image has instances for both do long and long long get different names.
    alike = Counter((path, naming.variant(arguments, [])) for path, arguments in namesakes)
    for symbol, entry in binary.kernels.items():
        if compiled.image.is_shard and symbol not in compiled.instance_symbols.values():
            continue  # the source's own image has it
        name = names[symbol]
        params = described.get(name, [])
        typed = name in described and _sizes(params) == entry.sizes
        if not typed:
            if compiled.describes_every_kernel:
                raise _misfit(name, params, entry, compiled.image)
            params = _guess(name, entry, binary.hints.get(symbol))
        overloaded = namesakes[name.path, name.template_args] > 1
        types = [param.type for param in params] if overloaded else []
        exact = alike[name.path, naming.variant(name.template_args, [])] > 1
        identity = naming.Identity(name.path, naming.variant(name.template_args, types, exact))
        yield Found(compiled, entry, params, identity, typed)


def by_python_name(
    found: list[Found], families: Collection[str]
) -> tuple[dict[str, list[Found]], dict[str, list[str]]]:
    """Return the kernels by Python name, and the names that stand for a set of overloads."""
    by_name: dict[str, list[Found]] = defaultdict(list)
    unnamed = []
    instance_names = _instance_names(found)
    for each in found:
        given = instance_names.get((id(each.compiled), each.entry.symbol), [])
        for name in given:
            by_name[name].append(each)
        if not given:
            unnamed.append(each)
    names, overloads = naming.kernel_names({each.identity for each in unnamed}, families)
    for each in unnamed:
        by_name[names[each.identity]].append(each)
    overloads = {name: members for name, members in overloads.items() if name not in by_name}
    for name, group in by_name.items():
        naming.check(name.partition("[")[0], group[0].image.source)  # a variant by its family
    for name, members in overloads.items():
        naming.check(name, by_name[members[0]][0].image.source)
    return by_name, overloads


def _instance_names(found: list[Found]) -> dict[tuple[int, str], list[str]]:
    """Return the names that `instantiate` gives, by the id() of an image and a symbol in it."""
    names: dict[tuple[int, str], list[str]] = defaultdict(list)
    for identity, compiled in {id(each.compiled): each.compiled for each in found}.items():
        for name, symbol in compiled.instance_symbols.items():
            names[identity, symbol].append(name)
    return names


def check_unique(name: str, found: list[Found]) -> None:
    """Refuse two kernels of one name, unless they serve different targets."""
    seen: dict[str, Found] = {}
    for each in found:
        other = seen.setdefault(each.image.target, each)
        if other is not each:
            sources = dict.fromkeys([other.image.source, each.image.source])
            raise BuildError(
                f"two kernels are named {name!r}, in {' and '.join(sources)}. Rename one, put it "
                "in a namespace, or move its source to another module."
            )


def _check_instances(compiled: Compiled) -> None:
    for instance in compiled.instances:
        if compiled.instance_symbols.get(instance.name) not in compiled.output.binary.kernels:
            key = f"kernels.{instance.table}" if instance.table else "instantiate"
            raise BuildError(
                f'{key} has {instance.name} = "{instance.expression}", which is not a '
                f"kernel in {compiled.image.source}. Name a __global__ function."
            )


def _sizes(params: list[Param]) -> list[int]:
    return [param.layout.size for param in params]


def _misfit(name: symbols.Name, params: list[Param], entry: Entry, image: Image) -> BuildError:
    declared = ", ".join(f"{param.type} ({param.layout.size})" for param in params)
    return BuildError(
        f"kernel {name.path[-1]} in {image.source} is declared with ({declared}), "
        f"and its {image.target} image has parameters of {entry.sizes} bytes. Pass "
        "only numbers, pointers and, from C++, plain structs."
    )


def _guess(name: symbols.Name, entry: Entry, hints: list[Param] | None) -> list[Param]:
    """Return the best guess at the parameters of a kernel that has no debug information."""
    params = hints or [
        Param(f"arg{index}", f"{size} bytes", Layout("opaque", size))
        for index, size in enumerate(entry.sizes)
    ]
    if name.params and len(name.params) == len(params):
        better = list(map(layouts.from_demangled, name.params, params))
        if _sizes(better) == entry.sizes:
            return better
    return params
