"""Finds the backend that packages the Python side."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from gpu_build_backend.model.errors import BuildError


def load(name: str) -> Any:
    module, _, attributes = name.partition(":")
    if module.split(".")[0] == "gpu_build_backend":
        raise BuildError('backend must name another backend, such as "setuptools.build_meta".')
    try:
        found = importlib.import_module(module)
        backend = functools.reduce(getattr, filter(None, attributes.split(".")), found)
    except (ImportError, AttributeError) as error:
        raise BuildError(
            f'backend = "{name}" cannot be loaded ({error}). Add the package that provides it '
            "to build-system.requires."
        ) from None
    if not hasattr(backend, "build_wheel"):
        raise BuildError(f'backend = "{name}" has no build_wheel. See its own build-backend line.')
    return backend
