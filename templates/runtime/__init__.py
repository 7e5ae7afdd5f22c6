"""Loads the GPU kernels of this package. Copied in by gpu-build-backend; standard library only.

This file is all that an import runs, so everything else is imported where it is first needed.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, TypeVar

    from .driver import Device
    from .kernel import Kernel
    from .loader import Image, Loader
    from .memory import DeviceArray, Globals

    Handler = TypeVar("Handler", bound=Callable[..., Any])

FORMAT = 1
MANIFEST, IMAGES = "manifest.json", "images.bin"
REINSTALL = "Install the package again: pip install --force-reinstall --no-cache-dir"


class Error(RuntimeError):
    """A fault of the driver, the device or the installed files."""


class DamagedImport(Error, ImportError):
    pass


def survey() -> tuple[list[Device], list[str]]:
    """The devices of both vendors, and the reason for each vendor that has none."""
    from .driver import survey

    return survey(("nvidia", "amd"))


class Gpu:
    """The `gpu` attribute of a module of kernels."""

    Error = Error

    def __init__(self, namespace: dict[str, Any], sizes: dict[str, int]) -> None:
        self._namespace = namespace
        self._folder = os.path.dirname(namespace["__file__"])
        self._made: dict[str, Loader] = {}
        for name, size in sizes.items():
            path = os.path.join(self._folder, name)
            found = os.path.getsize(path) if os.path.exists(path) else 0
            if found != size:
                raise DamagedImport(
                    f"{path} has {found} bytes, and should have {size}. {REINSTALL}"
                )

    @property
    def _loader(self) -> Loader:
        if not self._made:
            from .loader import Loader

            self._made.setdefault("loader", Loader(self._namespace["__name__"], self._folder))
        return self._made["loader"]

    @property
    def kernels(self) -> Mapping[str, Kernel]:
        return self._loader.kernels

    @property
    def images(self) -> Sequence[Image]:
        return self._loader.images

    @property
    def globals(self) -> Globals:
        """The __device__ and __constant__ variables, on the current device."""
        from .memory import Globals

        return Globals(self._loader)

    def available(self) -> bool:
        """Is there a device that one of the images runs on?"""
        return self._loader.available()

    def load(self, device: object = None) -> None:
        """Uploads the images now, instead of at their first use."""
        self._loader.load_all(self._loader.device(device))

    def empty(self, shape: int | Sequence[int], dtype: Any, device: object = None) -> DeviceArray:
        from .memory import allocate

        return allocate(self._loader.device(device), shape, dtype)

    def to_device(self, array: Any, device: object = None) -> DeviceArray:
        """A copy of a NumPy array, or of any other buffer."""
        from .memory import upload

        return upload(self._loader.device(device), array)

    def synchronize(self, device: object = None) -> None:
        """Waits for all work on the device, and raises its first fault."""
        self._loader.device(device).call("CtxSynchronize")

    def handler(self, target: Handler | str) -> Any:
        """Decorates the function that answers a host function of its own or the given name."""
        name = target if isinstance(target, str) else target.__name__
        declared = self._loader.manifest["host_functions"]
        if name not in declared:
            raise ValueError(
                f"{self._loader.name} declares no host function {name!r} (it has: "
                f"{', '.join(declared) or 'none'}). Set rpc = true and use GPU_HOST_FUNCTION."
            )

        def register(function: Handler) -> Handler:
            self._loader.handlers[name] = function
            return function

        return register if isinstance(target, str) else register(target)

    def _attribute(self, name: str) -> object:
        if name == "__all__":
            return ["gpu", *self.kernels]
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        if name not in self.kernels:
            raise AttributeError(
                f"module {self._loader.name!r} has no kernel {name!r}. "
                f"It has: {', '.join(list(self.kernels)[:20])}"
            )
        return self._namespace.setdefault(name, self.kernels[name])

    def _names(self) -> list[str]:
        return sorted({*self._namespace, *self.kernels})
