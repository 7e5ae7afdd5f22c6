"""Kernels that other projects have published. They are downloaded, and never kept here."""

import sys
import zipfile

from support import projects

PACKAGES = ("nabu==2026.1.3", "tomobar==2026.2.0.0")


def download(folder, packages=PACKAGES, suffixes=(".cu", ".h")):
    projects.run(
        sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "-d", folder, *packages
    )
    for wheel in folder.glob("*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(
                folder, [name for name in archive.namelist() if name.endswith(suffixes)]
            )
        wheel.unlink()
    return sorted(folder.rglob("*.cu"))


def that_nvcc_builds(sources, nvcc):
    """Each such source with its cubin for sm_90."""
    found = {}
    for source in sources:
        cubin = source.with_suffix(".nvcc")
        if not projects.run(
            nvcc, "-cubin", "-arch=sm_90", source, "-o", cubin, check=False
        ).returncode:
            found[source] = cubin
    return found
