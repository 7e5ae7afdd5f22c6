"""Kernels that other projects have published. They are downloaded, and never kept here."""

import shutil
import sys
import zipfile

from support import projects

PACKAGES = ("nabu==2026.1.3", "tomobar==2026.2.0.0")
TEMPLATES = {
    "rudin_osher_fatemi_total_variation": 'instantiate = { k = "TV_kernel3D<__half>" }',
    "primal_dual_for_total_variation": "instantiate = "
    '{ k = "primal_dual_for_total_variation_3D<__half, true, false>" }',
}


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


def that_nvcc_builds(sources, nvcc, *flags):
    """Each such source with its cubin for sm_90."""
    found = {}
    for source in sources:
        cubin = source.with_suffix(".nvcc")
        command = (nvcc, "-cubin", "-arch=sm_90", *flags, source, "-o", cubin)
        if not projects.run(*command, check=False).returncode:
            found[source] = cubin
    return found


def with_cupys_headers(folder):
    """The sources that nvcc builds with those, each with its cubin and the settings it needs."""
    sources = download(folder)
    download(folder / "headers", ["cupy-cuda12x==14.2.0"], (".h", ".cuh"))
    headers = folder / "headers/cupy/_core/include"
    found = that_nvcc_builds(sources, shutil.which("nvcc"), f"-I{headers}")
    return {
        source: (cubin, f'include-dirs = "{headers}"\n{TEMPLATES.get(source.stem, "")}\n')
        for source, cubin in found.items()
    }
