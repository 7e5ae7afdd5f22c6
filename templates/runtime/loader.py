"""One module's manifest and images, and which of them each device has loaded."""

from __future__ import annotations

import json
import os
from _collections_abc import Iterator, Mapping
from _thread import RLock
from ctypes import c_void_p

from . import FORMAT, IMAGES, MANIFEST, REINSTALL, Error, driver, images
from .kernel import Kernel, Overloads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from .driver import Device


class Image:
    """The code of one source for one target."""

    def __init__(self, path: str, record: dict[str, Any], manifest: dict[str, Any]) -> None:
        self._path, self._record, self._pack = path, record, manifest["packs"][record["pack"]]
        self._recipe = manifest.get("jit", {})
        self.source: str = record["source"]
        self.target: str = record["target"]
        self.kind: str = record["kind"]
        self.size: int = record["size"]

    def __repr__(self) -> str:
        return f"<{self.kind} of {self.source} for {self.target}, {self.size} bytes>"

    @property
    def data(self) -> bytes:
        record, pack = self._record, self._pack
        try:
            with open(self._path, "rb") as file:
                file.seek(pack["offset"])
                packed = file.read(min(pack["size"], images.MAX_BYTES))
            return images.unpack(
                packed, pack["codec"], record["offset"], self.size, record["sha256"]
            )
        except (OSError, ValueError) as error:
            raise Error(f"{self!r} in {self._path} is damaged: {error}. {REINSTALL}") from None


class Kernels(Mapping[str, Kernel]):
    """Makes each kernel when it is first asked for."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._records = loader.manifest["kernels"] | loader.manifest["overloads"]
        self._made: dict[str, Kernel] = {}

    def __getitem__(self, name: str) -> Kernel:
        if name not in self._made:
            kind = Overloads if isinstance(self._records[name], list) else Kernel
            self._made.setdefault(name, kind(self._loader, name, self._records[name]))
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._records if name != "gpu_build_start")

    def __len__(self) -> int:
        return len(self._records) - ("gpu_build_start" in self._records)


class Loader:
    def __init__(self, name: str, folder: str) -> None:
        self.name = name
        path, data = os.path.join(folder, MANIFEST), os.path.join(folder, IMAGES)
        try:
            with open(path, "rb") as file:
                self.manifest: dict[str, Any] = json.load(file)
            if self.manifest["format"] != FORMAT:
                raise ValueError(f"it has format {self.manifest['format']}, not {FORMAT}")
            self.images = tuple(Image(data, r, self.manifest) for r in self.manifest["images"])
            self.kernels = Kernels(self)
        except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            raise Error(f"{path} is damaged: {error}. {REINSTALL}") from None
        self.by_source: dict[str, list[Image]] = {}
        for image in self.images:
            self.by_source.setdefault(image.source, []).append(image)
        amd = {image.target.startswith(("gfx", "amd")) for image in self.images}
        self.vendors = [
            v for v in ("nvidia", "amd") if (v == "amd") in amd or "jit" in self.manifest
        ]
        self.handlers: dict[str, Callable[..., Any]] = {}
        self.lock = RLock()
        # HIP reads the bytes after loading them, so they are kept.
        self._modules: dict[tuple[Image, Device], tuple[int, bytes]] = {}
        self._drivers: list[driver.Driver] = []

    def drivers(self) -> list[driver.Driver]:
        """The drivers that have a device, the ones that can run an image first."""
        if not self._drivers:
            devices, reasons = driver.survey(self.vendors)
            if not devices:
                raise Error(f"{self.name} needs a GPU: {'; '.join(dict.fromkeys(reasons))}.")
            devices.sort(key=lambda device: not self._runs_on(device))
            self._drivers = list(dict.fromkeys(device.driver for device in devices))
        return self._drivers

    def device(self, wanted: object = None, vendor: str | None = None) -> Device:
        """`wanted` is an index, a framework's device, or None for the current one."""
        owner = driver.get(vendor) if vendor else self.drivers()[0]
        index: Any = wanted
        for attribute in ("index", "id", "device_id") if not isinstance(wanted, str) else ():
            index = getattr(wanted, attribute, index)
        if index is None and getattr(wanted, "type", "cuda") == "cuda":
            return owner.current()
        if not isinstance(index, int):
            raise TypeError(f"device must be an index or a framework's GPU, and is {wanted!r}")
        if not 0 <= index < len(owner.devices):
            raise ValueError(f"there is no device {index}; this process sees {len(owner.devices)}")
        return owner.devices[index]

    def available(self) -> bool:
        return any(map(self._runs_on, driver.survey(self.vendors)[0]))

    def _runs_on(self, device: Device) -> bool:
        return any(self.best(source, device) for source in self.by_source)

    def best(self, source: str, device: Device) -> Image | None:
        def rank(image: Image) -> tuple[int, ...]:
            new_enough = image._record.get("driver", 0) <= device.driver.version
            return (images.rank(image.target, device.arch) if new_enough else None) or ()

        found = max(self.by_source[source], key=rank)
        if "jit" in self.manifest and rank(found)[:1] != (2,):
            from . import jit

            return jit.pick(self.by_source[source], device, found if rank(found) else None)
        return found if rank(found) else None

    def choose(self, what: str, sources: Iterable[str], device: Device, kernel: str = "") -> Image:
        found = [image for source in sources if (image := self.best(source, device))]
        if found := [image for image in found if not kernel or kernel in image._record["kernels"]]:
            return max(found, key=lambda image: images.rank(image.target, device.arch) or ())
        shipped = [image for source in sources for image in self.by_source[source]]
        shipped = [image for image in shipped if not kernel or kernel in image._record["kernels"]]
        message = (
            f"{what} has no image for {device}. It is built for "
            f"{', '.join(dict.fromkeys(image.target for image in shipped))}. "
        )
        fitting = [
            i._record.get("driver", 0) for i in shipped if images.rank(i.target, device.arch)
        ]
        if fitting and min(fitting) > (have := device.driver.version):
            message += (
                f"One would run with a driver for CUDA {min(fitting) // 1000}.{min(fitting) % 1000 // 10}"
                f", and this one is for CUDA {have // 1000}.{have % 1000 // 10}: update it, or: "
            )
        raise Error(
            f"{message}Rebuild the package from source with: GPU_BUILD_TARGETS="
            f"{device.arch.split(':')[0]} pip install --force-reinstall --no-deps --no-cache-dir "
            "--no-binary PACKAGE PACKAGE"
        )

    def module(self, image: Image, device: Device) -> c_void_p:
        with self.lock:
            if (image, device) not in self._modules:
                if "jit" in self.manifest and image.kind in ("ptx", "bitcode"):
                    from . import jit

                    data = jit.compile_for(self, image, device)
                else:
                    data = image.data
                try:
                    self._modules[image, device] = (
                        device.get(c_void_p, "ModuleLoadData", data),
                        data,
                    )
                except Error as error:
                    raise Error(
                        f"{image!r} does not load on {device}: {error}. Update the driver, or "
                        f"rebuild with GPU_BUILD_TARGETS={device.arch.split(':')[0]}"
                    ) from None
            return c_void_p(self._modules[image, device][0])

    def load_all(self, device: Device) -> None:
        self.choose(self.name, self.by_source, device)
        for source in self.by_source:
            if image := self.best(source, device):
                self.module(image, device)
