"""A requirement that finds this very backend. On an index, its bare name may be a stranger's."""

from __future__ import annotations

import importlib.metadata
import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import platformdirs

from gpu_build_backend.engine.cache import key_of
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.packaging.formats import wheel

NAME = "gpu-build-backend"
_OF_THE_INSTALLER = ("INSTALLER", "REQUESTED", "RECORD", "direct_url.json", "uv_cache.json")


def requirement() -> str:
    return f"{NAME} @ {_url()}"


def _url() -> str:
    try:
        installed = importlib.metadata.distribution(NAME)
    except importlib.metadata.PackageNotFoundError:
        return _checkout().as_uri()
    origin = json.loads(installed.read_text("direct_url.json") or "{}")  # as in PEP 610
    if origin and not _is_gone(origin["url"]):
        return _as_url(origin)
    return _packed_again(installed).as_uri()


def _checkout() -> Path:
    folder = Path(__file__).resolve().parents[2]
    if not (folder / "pyproject.toml").exists():
        raise BuildError(
            f"{NAME} is not installed, so a project cannot name it. Install it with pip."
        )
    return folder


def _is_gone(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "file" and not Path(url2pathname(parts.path)).exists()


def _as_url(origin: dict[str, Any]) -> str:
    url: str = origin["url"]
    if repository := origin.get("vcs_info"):
        # pip takes no requirement whose URL has no host.
        url = url.replace("file:///", "file://localhost/")
        url = f"{repository['vcs']}+{url}@{repository['commit_id']}"
    if folder := origin.get("subdirectory"):
        url += f"#subdirectory={folder}"
    return url


def _packed_again(installed: importlib.metadata.Distribution) -> Path:
    """Where nothing says what it was installed from, its own files make a wheel that lasts."""
    files = {
        path.as_posix(): path.read_binary()
        for path in installed.files or ()
        if not {"..", "__pycache__"} & set(path.parts) and path.name not in _OF_THE_INSTALLER
    }
    if not any(name.endswith(".dist-info/WHEEL") for name in files):
        return _checkout()
    folder = platformdirs.user_data_path("gpu-build") / key_of(files)[:16]
    return wheel.create(folder / f"gpu_build_backend-{installed.version}-py3-none-any.whl", files)
