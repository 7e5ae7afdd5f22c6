"""The backend's view of `templates/`, so that it picks and unpacks images as wheels do."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

# The folder lies beside the package in a checkout, and inside it once installed.
if TYPE_CHECKING:
    from templates import runtime as shim
    from templates.runtime import images
else:
    from gpu_build_backend.templates import runtime as shim
    from gpu_build_backend.templates.runtime import images

__all__ = ["TEMPLATES", "images", "shim"]

TEMPLATES = Path(shim.__file__).parent.parent
