"""A module's __device__ and __constant__ variables. Only in wheels that have some."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from . import arrays, compound
from .arguments import Arguments
from .arrays import own
from .drivers import Device
from .manifest import Image
from .modules import Module


class Variable(own.DeviceArray):
    def __init__(self, module: Module, image: Image, name: str, device: Device) -> None:
        declaration = module.manifest.globals[image.source][name]
        address = device.variable(module.upload(image, device), image.globals[name])
        super().__init__(device, address, declaration.shape, declaration.dtype)
        self.name = name
        self.type = declaration.type
        self.writable = not declaration.const
        self._layout = declaration.layout
        self._module = module

    def __repr__(self) -> str:
        return f"<variable {self.name} ({self.type}) on {self.device}>"

    def copy_from(self, array: Any) -> None:
        if getattr(getattr(array, "dtype", None), "names", None):
            return self.write(array)  # which goes by the fields' names
        return super().copy_from(array)

    def read(self) -> Any:
        """Return the value as a number, or as lists and dicts of numbers."""
        return compound.decode(self._layout, self.tobytes())

    def write(self, value: Any) -> None:
        """Set the variable from any value that a kernel's parameter of this type would take."""
        if self._is_like(value):
            return self.copy_from(value)
        arguments = Arguments(self._module, "gpu.globals")
        arguments.add(f"variable {self.name!r} ({self.type})", self._layout, value)
        if arguments.device not in (None, self.device):
            raise ValueError(f"{self!r} cannot point to an array on {arguments.device}")
        return own.overwrite(self, arguments.items[0].data)

    def _is_like(self, value: Any) -> bool:
        """Return whether the value is a host array whose bytes can be copied as they are."""
        if not hasattr(value, "__array_interface__") or not value.shape or value.dtype.names:
            return False
        return arrays.dtype_of_numpy(value.dtype) == self.dtype


class Globals(Mapping[str, Variable]):
    """A module's variables by name.

    A name that several sources define is written as "path/of/source.cu:name".
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._by_source = module.manifest.globals

    def _homes(self, key: str) -> dict[str, str]:
        """Return the sources that have such a variable, each with the variable's plain name."""
        return {
            source: name
            for source, names in self._by_source.items()
            for name in names
            if key in (name, f"{source}:{name}")
        }

    def __getitem__(self, key: str) -> Variable:
        module = self._module
        homes = self._homes(key)
        if not homes:
            raise KeyError(f"{module.name} has no variable {key!r}. It has: {', '.join(self)}")
        name = next(iter(homes.values()))
        device = module.devices.pick()
        module.choose(f"variable {key}", homes, device)  # raises if none has an image
        images = [module.best(source, device) for source in homes]
        usable = [image for image in images if image and name in image.globals]
        if not usable:
            raise KeyError(
                f"the compiler for {device} left out {key!r}, as it may a const variable"
            )
        if len(usable) > 1:
            choices = " or ".join(repr(f"{image.source}:{name}") for image in usable)
            raise KeyError(f"several sources have their own {key!r}. Use {choices}")
        return Variable(module, usable[0], name, device)

    def __setitem__(self, key: str, value: Any) -> None:
        self[key].write(value)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and bool(self._homes(key))

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for names in self._by_source.values() for name in names))

    def __len__(self) -> int:
        return sum(1 for _ in self)
