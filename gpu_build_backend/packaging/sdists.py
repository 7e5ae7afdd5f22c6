"""Builds an sdist: the inner backend's, with the kernels' sources and headers added."""

from __future__ import annotations

import contextlib
import os
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import msgspec

from gpu_build_backend.config.model import Module, Project
from gpu_build_backend.config.overrides import Settings
from gpu_build_backend.engine import limits, run, withholding
from gpu_build_backend.engine.builders import Builders, Disclosure
from gpu_build_backend.engine.cache import Cache
from gpu_build_backend.engine.caches import Caches
from gpu_build_backend.engine.tool import Task
from gpu_build_backend.frontends.tree import FOREIGN, Tree
from gpu_build_backend.model.errors import BuildError, say
from gpu_build_backend.packaging import inner_backend
from gpu_build_backend.packaging.formats import sdist
from gpu_build_backend.plan import inputs
from gpu_build_backend.plan.jobs import plan


@dataclass
class _Contents:
    """The files and folders that the modules need in an sdist, by their names in the jobs."""

    paths: dict[str, Path] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    private: set[str] = field(default_factory=set)  # files that the project's rules exclude
    withheld: set[str] = field(default_factory=set)  # files withheld from at least one source


def requirements(project: Project) -> list[str]:
    """Return the compilers that must say whether an excluded file is needed. Most projects have none."""
    project = _for_sdist(project)
    tasks = []
    for module in project.modules:
        tasks += _tasks_to_ask(project, module, _gather(project, module))
    tasks += [task.fallback for task in tasks if task.fallback]
    no_cache = Cache(None)
    return sorted(run.requirements(tasks, run.Engine(Caches(no_cache), Builders(1, no_cache))))


def build(project: Project, folder: Path, settings: Settings) -> Path:
    project = _for_sdist(project)
    contents = _Contents()
    for module in project.modules:
        _add_module(contents, project, module)
    layout = Tree(project.root).layout([*contents.paths, *contents.folders])
    files = {layout.places[name]: path for name, path in contents.paths.items()}
    # A folder that holds no header in use must still exist when the sdist is built.
    filled = {str(parent) for name in files for parent in PurePosixPath(name).parents}
    for place in {layout.places[name] for name in contents.folders} - filled:
        files[f"{place}/.keep"] = Path(os.devnull)
    left_out = sorted(contents.withheld - contents.paths.keys())
    with tempfile.TemporaryDirectory(prefix="gpu-build-") as scratch:
        if left_out:
            files[inputs.LEFT_OUT_FILE] = Path(scratch, inputs.LEFT_OUT_FILE)
            files[inputs.LEFT_OUT_FILE].write_bytes(msgspec.json.encode(left_out))
        made = Path(scratch, inner_backend.call(project, "build_sdist", scratch, settings))
        added = sorted(files.keys() - sdist.names(made))
        _report(added, {layout.places[name] for name in contents.private}, left_out)
        return sdist.extend(made, files, layout.links, folder)


def _for_sdist(project: Project) -> Project:
    return replace(project, run=replace(project.run, for_sdist=True))


def _add_module(contents: _Contents, project: Project, module: Module) -> None:
    gathered = _gather(project, module)
    read = gathered.files
    needed = _ask_compilers(project, _tasks_to_ask(project, module, gathered))
    # Settings may name files too, such as one of flags.
    names = set(read.paths).difference(*(each.dependencies.files for each in gathered.sources))
    for source in gathered.sources:
        held = _held(source, needed)
        withheld = withholding.placeholders(held)
        names |= (held.keys() - withheld) & read.paths.keys()
        contents.withheld.update(name for name in withheld if not name.startswith((FOREIGN, "/")))
    for name in sorted(names):
        if name.startswith("../"):
            raise BuildError(
                f"the header {name} is outside the project, so the sdist cannot hold it. "
                "Move it into the project, or link to it from there."
            )
    contents.paths |= {name: read.paths[name] for name in sorted(names) if _is_inside(name)}
    contents.private.update(filter(read.is_private, filter(_is_inside, names)))
    contents.folders.update(filter(_is_inside, [*read.include_dirs, *read.tree.turns]))


def _gather(project: Project, module: Module) -> inputs.Inputs:
    """Return a module's inputs, without other packages' headers if those cannot be found.

    Such headers may include the project's own, but an sdist can be made without them.
    """
    try:
        return inputs.gather(project, module)
    except BuildError:  # an error with another cause is raised again below
        return inputs.gather(project, module, packages=False)


def _held(source: inputs.SourceFile, needed: set[str]) -> dict[str, bytes]:
    return source.dependencies.privacy().redacted_files(
        [source.name], source.dependencies.files, needed
    )


def _tasks_to_ask(project: Project, module: Module, gathered: inputs.Inputs) -> list[Task]:
    """Return the tasks of the sources that may or may not read an excluded file."""
    doubtful = {
        each.name for each in gathered.sources if _held(each, set()) != each.dependencies.files
    }
    if not doubtful:
        return []
    return [task for task in plan(project, module).tasks if doubtful.intersection(task.job.sources)]


def _ask_compilers(project: Project, tasks: list[Task]) -> set[str]:
    """Compile the tasks, and return the excluded files that a compiler reads."""
    if not tasks:
        return set()
    labels = ", ".join(dict.fromkeys(task.job.label for task in tasks))
    say(f"gpu-build: compiling {labels}, to learn which excluded files the sdist needs")
    builders = Builders(project.run.jobs or limits.default_jobs(), project.run.cache)
    disclosure = Disclosure(builders.run)
    while tasks:
        with contextlib.closing(disclosure.run(tasks)) as finished:
            tasks = run.fallbacks(tasks, finished)
    return disclosure.needed


def _report(added: list[str], private: set[str], left_out: list[str]) -> None:
    if added:
        say("gpu-build: added to the sdist:")
    for name in added:
        note = " (the project excludes it, but its kernels need it)" if name in private else ""
        say(f"gpu-build:   {name}{note}")
    if left_out:
        say(f"gpu-build: left out, since no compiler read them: {', '.join(left_out)}")


def _is_inside(name: str) -> bool:
    return not f"{name}/".startswith((FOREIGN, "/", "../"))
