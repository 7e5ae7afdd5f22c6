"""Decides which images each source gets."""

from __future__ import annotations

from gpu_build_backend.backends import table as vendors
from gpu_build_backend.backends import targets
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.config.model import Module, Project
from gpu_build_backend.model.errors import BuildError, warn
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target, listed
from gpu_build_backend.plan.inputs import SourceFile


def choose(
    project: Project, module: Module, source: SourceFile, wanted: Targets, options: Options
) -> Targets:
    if source.file_type.own_tool:
        return ()
    found = wanted
    for words in (source.narrowed_to, source.file_type.only_for):
        if words:
            found = targets.narrow(found, words)
    if not found:
        problem = (
            f"{source.name} builds for none of the targets of {module.name} ({listed(wanted)})"
        )
        if not project.run.targets_overridden:
            raise BuildError(f"{problem}. Add one that suits it, or take it out of sources.")
        warn(f"{problem}, so it is left out.")
    names_targets = any(word not in vendors.VENDORS for word in source.narrowed_to)
    images: list[Target] = []
    for name, own in targets.by_vendor(found).items():
        images += vendors.named(name).images_for(own, options, names_targets)
    for name, own in targets.by_vendor(images).items():
        vendors.named(name).check(own, options)
    return targets.in_order(images)
