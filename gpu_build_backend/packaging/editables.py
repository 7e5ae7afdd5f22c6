"""Makes the files that an editable wheel gains: a build, and the finder that serves and updates it."""

from __future__ import annotations

import zipfile

from gpu_build_backend import shim
from gpu_build_backend.config.model import Project
from gpu_build_backend.emit import files
from gpu_build_backend.packaging.formats import editable
from gpu_build_backend.packaging.watched import Watched


def wrap(
    project: Project, build: Watched, distribution: str, inner: zipfile.ZipFile
) -> dict[str, bytes]:
    finder = {path.name: path.read_bytes() for path in shim.TEMPLATES.glob("wheel/editable/*.py")}
    modules = [built.manifest.module for built in build.kernels.modules]
    hosts: set[str] = set()
    if build.kernels.c_headers:
        hosts = {distribution, *(name.partition(".")[0] for name in modules)}
        hosts |= editable.top_level_names(inner)
    arguments: dict[str, object] = {
        "root": str(project.root),
        "modules": modules,
        "shim": files.shim_name(distribution),
        "hosts": sorted(hosts),
    }
    return editable.wrap(distribution, finder | build.files(distribution), arguments)
