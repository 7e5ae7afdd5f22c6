"""The PEP 517 and PEP 660 hooks: compile, run the inner backend, add to what it made."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

from gpu_build_backend import pipeline
from gpu_build_backend.config import load
from gpu_build_backend.config.model import Project
from gpu_build_backend.config.overrides import Settings
from gpu_build_backend.engine import limits
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.packaging import inner_backend, sdists, wheels

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _hook(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """An expected error leaves as one message, with no traceback."""

    @functools.wraps(function)
    def wrapper(*args: _P.args, **named: _P.kwargs) -> _R:
        try:
            return function(*args, **named)
        except (BuildError, OSError) as error:
            raise SystemExit(f"gpu-build: error: {error}") from None
        except MemoryError:
            raise SystemExit(f"gpu-build: error: {limits.out_of_memory()}") from None
        except KeyboardInterrupt:
            print("gpu-build: interrupted", file=sys.stderr)
            raise SystemExit(130) from None

    return wrapper


def _project(settings: Settings) -> Project:
    return load.load(Path.cwd(), settings)


def inner_offers(hook: str) -> bool:
    try:
        return inner_backend.offers(_project(None), hook)
    except BuildError:
        return True  # the call will report it


@_hook
def get_requires_for_build_wheel(config_settings: Settings = None) -> list[str]:
    project = _project(config_settings)
    compilers = pipeline.requirements(project)
    return compilers + inner_backend.requires(project, "wheel", config_settings)


@_hook
def get_requires_for_build_editable(config_settings: Settings = None) -> list[str]:
    project = _project(config_settings)
    compilers = pipeline.requirements(project)
    return compilers + inner_backend.requires(project, "editable", config_settings)


@_hook
def get_requires_for_build_sdist(config_settings: Settings = None) -> list[str]:
    project = _project(config_settings)
    compilers = sdists.requirements(project)
    return compilers + inner_backend.requires(project, "sdist", config_settings)


@_hook
def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    hook = "prepare_metadata_for_build_wheel"
    return inner_backend.call(_project(config_settings), hook, metadata_directory, config_settings)


@_hook
def prepare_metadata_for_build_editable(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    hook = "prepare_metadata_for_build_editable"
    return inner_backend.call(_project(config_settings), hook, metadata_directory, config_settings)


@_hook
def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    project = _project(config_settings)
    return wheels.build(project, Path(wheel_directory), config_settings, metadata_directory).name


@_hook
def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    project = _project(config_settings)
    folder = Path(wheel_directory)
    return wheels.build(project, folder, config_settings, metadata_directory, editable=True).name


@_hook
def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    return sdists.build(_project(config_settings), Path(sdist_directory), config_settings).name
