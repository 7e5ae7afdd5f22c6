"""Compiles for a GPU that has no image in the wheel. Only in wheels built with jit = true."""

from __future__ import annotations

import sys
from importlib.util import find_spec

from ..disk_cache import Entry
from ..drivers import CPU, Device
from ..errors import Error
from ..manifest import Image
from ..modules import Module, best_image
from . import compilers, cubin


class CompilingModule(Module):
    def best(self, source: str, device: Device) -> Image | None:
        ready = super().best(source, device)
        if ready and ready.kind != "ptx":
            return ready
        bitcode = self._bitcode(source, device)
        if bitcode and (_has_backend() or self._entry(bitcode, device).read()):
            return bitcode
        if ready:
            return ready
        # ptxas may take PTX that is too new for the driver.
        newer = self._ptx(source, device)
        return newer if newer and compilers.usable_ptxas(device) else None

    def code(self, image: Image, device: Device) -> bytes:
        if image.kind not in ("ptx", "bitcode"):
            return image.data
        entry = self._entry(image, device)
        data = entry.read()
        if data:
            return data
        options = self.manifest.jit_options
        if image.kind == "ptx":
            data = compilers.through_ptxas(image, device, options)
            data = data or compilers.through_driver(image, device)
            sizes = cubin.parameter_sizes(data)
        else:
            try:
                data, sizes = compilers.through_backend(self.name, image, device, options)
            except Error:
                ptx = self._ptx(image.source, device)
                if not ptx:
                    raise
                return self.code(ptx, device)
        # A shard that is built for debugging has its source's other kernels too.
        if any(sizes.get(symbol) != own for symbol, own in _sizes(image).items()):
            raise Error(
                f"{image!r} compiled for {device} has the kernels {sizes}, and the manifest has "
                f"{_sizes(image)}. {self.rebuild_advice(device)}"
            )
        entry.write(data)
        return data

    def _bitcode(self, source: str, device: Device) -> Image | None:
        if device.driver.vendor == CPU:
            return None
        for image in self.by_source[source]:
            if image.kind == "bitcode" and image.target in ("any", device.driver.vendor):
                return image
        return None

    def _ptx(self, source: str, device: Device) -> Image | None:
        """Return the best PTX image for the device, whatever driver version it needs."""
        images = [image for image in self.by_source[source] if image.kind == "ptx"]
        return best_image(images, device.driver.rank, device.arch, None)

    def _entry(self, image: Image, device: Device) -> Entry:
        # The sizes are those that the result was checked against.
        made_from = [image.sha256, _sizes(image), self.manifest.jit_options]
        return Entry("jit", [*made_from, device.arch, device.driver.version])


def _has_backend() -> bool:
    return sys.platform == "linux" and find_spec("gpu_build_backend") is not None


def _sizes(image: Image) -> cubin.Sizes:
    return {entry.symbol: entry.sizes for entry in map(image.entry, image.kernel_names)}
