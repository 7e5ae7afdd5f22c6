"""A module's __device__ and __constant__ variables. Only in wheels that have some."""

from collections.abc import Iterator, Mapping
from ctypes import byref, c_size_t, c_void_p
from typing import Any

from . import arrays, compound
from .driver import Device
from .images import Image
from .launch import Arguments
from .loader import Loader
from .memory import DeviceArray


def symbol_address(loader: Loader, image: Image, symbol: str, device: Device) -> int:
    module, size = loader.module(image, device), c_size_t()
    return int(device.get(c_void_p, "ModuleGetGlobal", byref(size), module, symbol.encode()))


class Variable(DeviceArray):
    def __init__(self, loader: Loader, image: Image, name: str, device: Device) -> None:
        record = loader.manifest["globals"][image.source][name]
        address = symbol_address(loader, image, image._record["globals"][name], device)
        super().__init__(device, address, tuple(record["shape"]), record["dtype"])
        self.name, self.type, self._layout = name, record["type"], record["layout"]
        self._loader, self._writable = loader, not record.get("const")

    def __repr__(self) -> str:
        return f"<variable {self.name} ({self.type}) on {self._device}>"

    def copy_from(self, array: Any) -> None:
        if getattr(getattr(array, "dtype", None), "names", None):
            return self.write(array)  # which goes by the fields' names
        return super().copy_from(array)

    def read(self) -> Any:
        """The value as a number, or as lists and dicts of numbers."""
        return compound.decode(self._layout, self.tobytes())

    def write(self, value: Any) -> None:
        """Takes what a kernel's parameter of this type would take."""
        same_type = (
            hasattr(value, "__array_interface__") and arrays.numpy_name(value.dtype) == self.dtype
        )
        if same_type and value.shape and not value.dtype.names:
            return self.copy_from(value)
        arguments = Arguments(self._loader, "gpu.globals")
        arguments.add(f"variable {self.name!r} ({self.type})", self._layout, value)
        if arguments.device not in (None, self._device):
            raise ValueError(f"{self!r} cannot point to an array on {arguments.device}")
        return self._write(arguments.data[0])


class Globals(Mapping[str, Variable]):
    """A name that several sources define is written as "path/of/source.cu:name"."""

    def __init__(self, loader: Loader) -> None:
        self._loader, self._sources = loader, loader.manifest["globals"]

    def _homes(self, key: str) -> list[tuple[str, str]]:
        pairs = ((source, name) for source, names in self._sources.items() for name in names)
        return [(source, name) for source, name in pairs if key in (name, f"{source}:{name}")]

    def __getitem__(self, key: str) -> Variable:
        if not (homes := self._homes(key)):
            raise KeyError(
                f"{self._loader.name} has no variable {key!r}. It has: {', '.join(self)}"
            )
        device, name = self._loader.device(), homes[0][1]
        self._loader.choose(f"variable {key}", [source for source, _ in homes], device)
        found = [self._loader.best(source, device) for source, _ in homes]
        usable = [image for image in found if image and name in image._record.get("globals", ())]
        if not usable:
            raise KeyError(
                f"the compiler for {device} left out {key!r}, as it may a const variable"
            )
        if len(usable) > 1:
            choices = " or ".join(repr(f"{image.source}:{name}") for image in usable)
            raise KeyError(f"several sources have their own {key!r}. Use {choices}")
        return Variable(self._loader, usable[0], name, device)

    def __setitem__(self, key: str, value: Any) -> None:
        self[key].write(value)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and bool(self._homes(key))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for names in self._sources.values() for name in names))

    def __len__(self) -> int:
        return sum(1 for _ in self)
