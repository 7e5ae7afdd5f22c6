"""Notes the licence notices for what Triton compiles into a kernel's image."""

from __future__ import annotations

import importlib.metadata

from gpu_build_backend.backends import notices
from gpu_build_backend.backends.amd import targets as amd
from gpu_build_backend.backends.amd import toolkit as amd_toolkit
from gpu_build_backend.backends.nvidia import licences as nvidia_licences
from gpu_build_backend.engine.packages import MissingCompiler, Package
from gpu_build_backend.engine.workspace import Workspace


def note(space: Workspace, triton: Package) -> None:
    """Note the licences of Triton and of the vendor's math library in the job's result.

    Triton inlines its own library, such as tl.sum, and links the vendor's.
    """
    text = importlib.metadata.distribution(triton.distribution).read_text("licenses/LICENSE")
    if text is None:
        raise MissingCompiler(
            "the installed Triton lacks its licence, which the wheel must carry. Build in "
            f"isolation, or: pip install --force-reinstall {triton.requirements[0]}"
        )
    notices.add(space, "Triton", text)
    if space.job.targets[0].vendor == amd.VENDOR:
        amd_toolkit.note_device_libraries(space)
    else:
        nvidia_licences.note_math_library(space)
