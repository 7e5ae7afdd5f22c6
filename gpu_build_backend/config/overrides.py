"""Settings from the environment and from config-settings. The environment wins."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from gpu_build_backend.config.model import Run
from gpu_build_backend.engine import cache, store, store_clients
from gpu_build_backend.model.errors import BuildError, did_you_mean

PREFIXES = ("gpu-build.", "gpu_build.")
FILE_KEYS = ("targets", "toolchain", "cuda", "launcher")
# These name other machines, and may hold a credential.
REMOTE_NAMES = ("cluster", "remote-cache", "remote-cache-write")
_LOCAL_NAMES = ("jobs", "cache", "cache-dir", "cache-size", "keep-intermediates", "verbose")
NAMES = (*FILE_KEYS, *_LOCAL_NAMES, *REMOTE_NAMES)
_ON = ("", "1", "true", "on", "yes")
_OFF = ("0", "false", "off", "no")
_UNITS = {"": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}
Settings = Mapping[str, Any] | None


def for_inner_backend(settings: Settings) -> dict[str, Any] | None:
    """Some backends refuse keys that they do not know."""
    if settings is None:
        return None
    return {key: value for key, value in settings.items() if not key.startswith(PREFIXES)}


def variable_of(name: str) -> str:
    return "GPU_BUILD_" + name.upper().replace("-", "_")


def collect(settings: Settings) -> dict[str, str]:
    found = {}
    for key, value in (settings or {}).items():
        if key.startswith(PREFIXES):
            name = key.partition(".")[2].replace("_", "-")
            if name not in NAMES:
                raise BuildError(
                    f"unknown config-setting {key!r}.{did_you_mean(name, NAMES)} "
                    f"The settings are: {', '.join(NAMES)}."
                )
            values = value if isinstance(value, list) else [value]
            found[name] = " ".join(values) if name == "targets" else str(values[-1])
    for name in NAMES:
        if value := os.environ.get(variable_of(name), "").strip():
            found[name] = value
    return found


def run_settings(found: dict[str, str]) -> Run:
    jobs = found.get("jobs") or os.environ.get("MAX_JOBS", "").strip()
    if jobs and not re.fullmatch(r"0*[1-9][0-9]*", jobs):
        raise BuildError(
            f"the number of jobs (GPU_BUILD_JOBS, MAX_JOBS or gpu-build.jobs) must be a whole "
            f"number from 1, and is {jobs!r}."
        )
    folder = _folder(found, "cache-dir") or cache.default_folder()
    return Run(
        cache=cache.Cache(folder if _switch(found, "cache", True) else None, _limit(found)),
        remote_cache=_remote_cache(found),
        cluster=_cluster(found),
        jobs=int(jobs) if jobs else None,
        targets_overridden="targets" in found,
        keep_intermediates=_folder(found, "keep-intermediates"),
        verbose=_switch(found, "verbose", False),
    )


def _cluster(found: dict[str, str]) -> str | None:
    address = found.get("cluster", "")
    if address.lower() in ("", *_OFF):
        return None
    if not re.fullmatch(r"([a-z]+://)?([\w.-]+|\[[\w:.%]+\]):\d{1,5}(/\S*)?", address):
        raise BuildError(
            "the setting cluster must be the address of a Dask scheduler with its port, such as "
            "tcp://head:8786 or tls://head:8786."
        )
    return address


def _remote_cache(found: dict[str, str]) -> store.Address | None:
    """No error shows the value, which may hold a credential."""
    writable = _switch(found, "remote-cache-write", False)
    url = found.get("remote-cache", "")
    if url.lower() in ("", *_OFF):
        return None
    if url.startswith(("/", "~")):
        url = Path(os.path.expanduser(url)).absolute().as_uri()
    if not _is_store(url):
        schemes = ", ".join(f"{scheme}://" for scheme in store.SCHEMES)
        raise BuildError(
            "the setting remote-cache must be a folder's absolute path, or a URL such as "
            f"s3://bucket/folder that starts with one of {schemes}. Only an HTTP address may hold "
            "a password, which must be percent-encoded. A cloud's keys go in its usual variables."
        )
    return store.Address(url, writable)


def _is_store(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_port = parts.port is not None
    except ValueError:
        return False
    if parts.scheme == "file":
        return parts.netloc in ("", "localhost") and parts.path.startswith("/")
    # An @ further on ends a password that has a / in it, and whose start would pass for the host.
    if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        return False
    if parts.scheme in store_clients.WEB_SCHEMES:
        return True
    return parts.scheme in store.SCHEMES and parts.password is None and not has_port


def _folder(found: dict[str, str], name: str) -> Path | None:
    return Path(os.path.expanduser(found[name])).absolute() if found.get(name) else None


def _switch(found: dict[str, str], name: str, default: bool) -> bool:
    value = found.get(name, str(default)).lower()
    if value not in (*_ON, *_OFF):
        shown = "" if name in REMOTE_NAMES else f", and is {value!r}"
        raise BuildError(f"the setting {name} must be on or off{shown}.")
    return value in _ON


def _limit(found: dict[str, str]) -> int:
    text = found.get("cache-size", str(cache.DEFAULT_LIMIT))
    match = re.fullmatch(r"([0-9]+(?:\.[0-9]+)?) ?([kmgt]?)i?b?", text.lower())
    if not match:
        raise BuildError(f"the setting cache-size must be a size such as 500M, and is {text!r}.")
    return int(float(match[1]) * _UNITS[match[2]])
