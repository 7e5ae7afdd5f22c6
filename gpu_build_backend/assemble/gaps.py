"""Finds the kernels that a source has for some of its targets, and lacks or leaves empty for others."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from gpu_build_backend.assemble.images import Compiled
from gpu_build_backend.assemble.kernels import Found
from gpu_build_backend.model.binary import Effect
from gpu_build_backend.model.errors import warn
from gpu_build_backend.model.options import Options


def without_their_code(found: list[Found]) -> list[Found]:
    """Return those of one kernel's images in which it has less effect than on another device."""
    known = [each for each in found if each.entry.symbol in each.compiled.effects]
    own = [each.compiled.effects[each.entry.symbol] for each in known]
    others = [
        each.compiled.effects_on_other_gpus.get(each.entry.symbol, Effect.NONE) for each in known
    ]
    most = max([*own, *others], default=Effect.NONE)
    return [each for each, effect in zip(known, own, strict=True) if effect < most]


def report(by_name: dict[str, list[Found]], images: list[Compiled], options: Options) -> None:
    built_for: dict[frozenset[str], dict[str, None]] = defaultdict(dict)
    for each in images:
        built_for[each.sources][each.image.target] = None
    # A module may have thousands of sources, so no kernel looks at them all.
    groups: dict[str, list[frozenset[str]]] = defaultdict(list)
    for sources in built_for:
        for source in sources:
            groups[source].append(sources)
    by_gap: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, found in sorted(by_name.items()):
        homes = dict.fromkeys(each.compiled.sources for each in found)
        near = {group: built_for[group] for home in homes for group in groups[min(home)]}
        if lacking := _targets_without(found, near):
            by_gap[found[0].image.source, ", ".join(lacking)].append(name)
    _report_empty(by_name, options)
    for (source, targets), names in by_gap.items():
        warn(
            f"{source} has no kernel {', '.join(names)} for {targets}, though it has for other "
            "targets. If a test of __CUDA_ARCH__ is the cause: on AMD and the CPU that macro "
            f"follows assume-sm, which is {options.assume_sm}. If the gap is meant, give such "
            "kernels a source of their own, and narrow its targets."
        )


def _report_empty(by_name: dict[str, list[Found]], options: Options) -> None:
    by_gap: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, found in sorted(by_name.items()):
        if targets := [each.image.target for each in found if each.image.kernels[name].empty]:
            by_gap[found[0].image.source, ", ".join(targets)].append(name)
    for (source, listed), names in by_gap.items():
        warn(
            f"{source} leaves the kernel {', '.join(names)} empty for {listed}, and has code for it "
            "on other GPUs. A launch there raises an error. On AMD and the CPU, __CUDA_ARCH__ "
            f"follows assume-sm, which is {options.assume_sm}."
        )


def _targets_without(
    found: list[Found], built_for: Mapping[frozenset[str], Iterable[str]]
) -> list[str]:
    """Only those that the kernel's source is built for, and that no other source serves."""
    served = {each.image.target for each in found}
    homes = {each.compiled.sources for each in found}
    lacking = [
        target
        for sources, targets in built_for.items()
        if any(home <= sources for home in homes)
        for target in targets
        if target not in served
    ]
    return list(dict.fromkeys(lacking))
