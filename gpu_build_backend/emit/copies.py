"""Tells whether an extension's copy of a module's images is the module's present one.

The C header ends each image's bytes with a stamp, so whatever a linker keeps of them says which
build it is from.
"""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Sequence

from gpu_build_backend.model.manifest import Manifest, Module

_MAY_HOLD_A_COPY = (b"\x7fELF", b"!<arch>\n")
_LIBRARY_NAME = re.compile(r"\.(so(\.\d+)*|a)$")


def prefix(module: str) -> str:
    return f"gpu-build images of {module}: "


def stamp(manifest: Manifest) -> str:
    """Released wheels hold these, so the way to compute one must stay."""
    images = [(each.source, each.target, each.sha256, [*each.kernels]) for each in manifest.images]
    return prefix(manifest.module) + hashlib.sha256(json.dumps(images).encode()).hexdigest()


def is_library(name: str) -> bool:
    return bool(_LIBRARY_NAME.search(name))


def stale_in(file: bytes, modules: Sequence[Module]) -> list[str]:
    """The modules of whose images the file holds a copy from another build."""
    if not file.startswith(_MAY_HOLD_A_COPY):
        return []
    return [
        manifest.module
        for manifest in (each.manifest for each in modules)
        if file.count(prefix(manifest.module).encode()) != file.count(stamp(manifest).encode())
    ]
