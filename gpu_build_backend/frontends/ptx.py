"""The front end for PTX sources."""

from __future__ import annotations

from gpu_build_backend.backends.nvidia import ptx, ptx_debug, ptx_effects, ptxas, targets, toolkit
from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.tool import Tool
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.cuda.language import NO_KERNEL_HINT
from gpu_build_backend.frontends.files import Dependencies, ProjectFiles, as_source_text
from gpu_build_backend.frontends.record import Batch, FileType, Language, Unit
from gpu_build_backend.model.errors import BuildError, warn
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import listed


def build(space: Workspace) -> Result:
    (source,) = space.job.sources
    data = space.job.files[source]
    text = data.decode("latin-1")
    ptxas.finish(space, text, space.job.targets, "ptxas", retarget=False)
    space.result.note_behaviours(ptx_effects.of_kernels(text))
    # A cubin has only the sizes of parameters, and the text has a little more.
    hints = ptx.read(data, space.what).hints
    for output in space.result.outputs:
        output.binary.hints = hints
    if ".debug_info" in text:
        space.result.description = ptx_debug.describe(text)
    return space.result


def _plan_jobs(unit: Unit) -> list[Batch]:
    """Return one batch, with the targets that the PTX can serve.

    PTX cannot be compiled for an older GPU than it names. For all PTX targets together it is
    embedded once, as it is.
    """
    (name,) = unit.sources
    own = targets.named(ptx.read(unit.dependencies.files[name], name).target)
    cubins = [target for target in unit.targets if not targets.is_ptx(target)]
    fitting = [target for target in cubins if targets.sm_number(target) >= targets.sm_number(own)]
    if any(map(targets.is_ptx, unit.targets)):
        fitting.append(own)
    if not fitting:
        raise BuildError(f"{name} is PTX for {own}, newer than {cubins[-1]}. Add a newer target.")
    if too_old := [target for target in cubins if target not in fitting]:
        warn(f"{name} is PTX for {own}, so it has no image for {listed(too_old)}.")
    return [Batch(_TOOL, tuple(fitting))]


def _dependencies(files: ProjectFiles, source: str, options: Options) -> Dependencies:
    return files.alone(source, as_source_text)


_TOOL = Tool(
    name="ptxas",
    build=build,
    options=ptxas.OPTIONS,
    needs=toolkit.needs,
    describes_every_kernel=False,
    describes_every_variable=False,
)
PTX = Language(
    name="PTX",
    file_types=(FileType(".ptx", only_for=(targets.VENDOR,)),),
    dependencies=_dependencies,
    planners={targets.VENDOR: _plan_jobs},
    no_kernel_hint=NO_KERNEL_HINT,  # for the source that it was most likely made from
)
