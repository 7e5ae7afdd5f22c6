"""The backend's view of `templates/`, so that it picks and unpacks images as wheels do."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

# The folder lies beside the package in a checkout, and inside it once installed.
if TYPE_CHECKING:
    from templates import runtime as shim
    from templates.runtime import amd, driver, images, nvidia, values
else:
    from gpu_build_backend.templates import runtime as shim
    from gpu_build_backend.templates.runtime import amd, driver, images, nvidia, values

__all__ = ["GENERICS", "TEMPLATES", "VENDORS", "driver", "images", "rank", "shim", "values"]

TEMPLATES = Path(shim.__file__).parent.parent
VENDORS = {"nvidia": nvidia, "amd": amd}
GENERICS = amd.GENERICS


def rank(target: str, arch: str) -> tuple[int, ...]:
    """How well an image for `target` suits a device, as a key to sort by. Empty if it cannot run."""
    return (amd.Driver if arch.startswith("gfx") else nvidia.Driver).rank(target, arch)
