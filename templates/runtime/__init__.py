"""Loads the GPU kernels of this package. Copied in by gpu-build-backend; standard library only.

This file is all that an import runs, so everything else is imported where it is first needed.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, NoReturn

    from .images import Image
    from .kernel import Kernel
    from .loader import Loader
    from .memory import DeviceArray

FORMAT, MANIFEST, IMAGES = 1, "manifest.json", "images.bin"
REINSTALL = "Install the package again: pip install --force-reinstall --no-cache-dir"


class Error(RuntimeError):
    """A fault of the driver, the device or the installed files."""


class DamagedImport(Error, ImportError):
    pass


class NoGlobals(dict[str, object]):
    def __missing__(self, /, *args: object, **named: object) -> NoReturn:
        raise KeyError("this module has no __device__ or __constant__ variable")

    __setitem__ = setdefault = update = __missing__


class Gpu:
    """The `gpu` attribute of a module of kernels."""

    Error = Error

    def __init__(self, namespace: dict[str, Any], sizes: dict[str, int]) -> None:
        self._namespace, self._folder = namespace, os.path.dirname(namespace["__file__"])
        self._made: dict[str, Loader] = {}
        for name, size in sizes.items():
            path = os.path.join(self._folder, name)
            if (got := os.path.getsize(path) if os.path.exists(path) else 0) != size:
                raise DamagedImport(f"{path} has {got} bytes, and should have {size}. {REINSTALL}")

    @property
    def _loader(self) -> Loader:
        if not self._made:  # of two threads' loaders, setdefault keeps one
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
    def globals(self) -> Mapping[str, object]:
        if not any(self._loader.manifest["globals"].values()):
            return NoGlobals()
        from .variables import Globals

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

    def handler(self, target: Any) -> Any:
        """Decorates the function that answers a host function of its own or the given name."""
        if not self._loader.manifest["host_functions"]:
            raise ValueError("this module has no GPU_HOST_FUNCTION. Declare one, with rpc = true")
        from .rpc import handler

        return handler(self._loader, target)

    def _attribute(self, name: str) -> object:
        if name == "__all__":
            return ["gpu", *self.kernels]
        if name.startswith("__") and name.endswith("__"):
            raise AttributeError(name)
        if name not in self.kernels:
            module, some = self._loader.name, ", ".join(list(self.kernels)[:20])
            raise AttributeError(f"module {module!r} has no kernel {name!r}. It has: {some}")
        return self._namespace.setdefault(name, self.kernels[name])

    def _names(self) -> list[str]:
        return sorted({*self._namespace, *self.kernels})
