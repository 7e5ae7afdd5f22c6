"""Chooses the image of a module that each device gets, and uploads it once."""

from __future__ import annotations

from _thread import RLock
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeVar

from .drivers import Device, Rank
from .drivers.devices import Devices
from .errors import Error, rebuild_advice
from .manifest import Entry, Image, Layout, Manifest, Signature
from .values import Encode

if TYPE_CHECKING:

    class Candidate(Protocol):
        target: str
        driver: int

    class Queue(Protocol):
        """A framework's queue of launches that have not reached their devices yet."""

        def drain(self, device: Device) -> None: ...

        def take_fault(self) -> str | None: ...

    AnyImage = TypeVar("AnyImage", bound=Candidate)


def best_image(
    images: Iterable[AnyImage], rank: Callable[[str, str], Rank], arch: str, driver: int | None
) -> AnyImage | None:
    """Return the image that a device gets, or None if no image runs on it.

    This is the only place with that rule, and the backend's command line calls it too. `rank` is
    the vendor's. A `driver` version of None stands for one that is new enough.
    """
    best = None
    best_rank: Rank = ()
    for image in images:
        own_rank = rank(image.target, arch)
        if own_rank > best_rank and (driver is None or image.driver <= driver):
            best = image
            best_rank = own_rank
    return best


class Module:
    queues: ClassVar[set[Queue]] = set()

    def __init__(self, manifest: Manifest, encode: Encode) -> None:
        self.name = manifest.origin.name
        self.manifest = manifest
        self.encode = encode
        # These come from optional parts.
        self.check_records: Callable[[Layout, Any], None] | None = None
        self.split: Callable[[Layout, Any], Any] | None = None
        self.pointer_values: Callable[[Layout, Any, int], Iterable[Any]] | None = None
        self.lengths_of: Callable[[Signature, Entry], Any] | None = None
        self.after_upload: Callable[[Image, Device, int], None] | None = None
        # By source, the device of the latest launch of a kernel that writes to variables.
        self.last_writer: dict[str, Device] = {}
        self.lock = RLock()
        self.devices = Devices(manifest.origin, manifest.vendors, self._has_image)
        self.by_source: dict[str, list[Image]] = {}
        self.add(manifest.images)
        self._handles: dict[tuple[Image, Device], int] = {}
        self._uploaded: list[bytes] = []  # HIP reads the bytes after loading them

    def add(self, images: Iterable[Image]) -> None:
        for image in images:
            self.by_source.setdefault(image.source, []).append(image)

    def best(self, source: str, device: Device) -> Image | None:
        driver = device.driver
        return best_image(self.by_source[source], driver.rank, device.arch, driver.version)

    def code(self, image: Image, device: Device) -> bytes:
        """Return the bytes to give the driver for an image."""
        return image.data

    def choose(self, what: str, sources: Iterable[str], device: Device, kernel: str = "") -> Image:
        """Return the best image of these sources. If `kernel` is given, the image must have it."""
        shipped = [image for source in sources for image in self.by_source[source]]
        if kernel:
            shipped = [image for image in shipped if kernel in image.kernel_names]
        found = [image for image in self._best_of_each(sources, device) if image in shipped]
        if not found:
            raise self._no_image(what, shipped, device)
        return max(found, key=lambda image: _rank(image, device))

    def upload(self, image: Image, device: Device) -> int:
        """Load the image on the device once, and return the driver's handle."""
        with self.lock:
            if (image, device) not in self._handles:
                code = self.code(image, device)
                try:
                    handle = device.load(code)
                except Error as error:
                    hint = f"Update the driver, or: {self.rebuild_advice(device)}"
                    raise Error(f"{image!r} does not load on {device}: {error}. {hint}") from None
                self._uploaded.append(code)
                if self.after_upload:
                    self.after_upload(image, device, handle)
                self._handles[image, device] = handle
            return self._handles[image, device]

    def is_uploaded(self, image: Image, device: Device) -> bool:
        return (image, device) in self._handles

    def drain_queues(self, device: Device) -> None:
        """Wait until every launch that a framework has accepted has reached the device."""
        for queue in list(self.queues):
            queue.drain(device)

    def synchronize(self, device: Device) -> None:
        self.drain_queues(device)
        device.synchronize()
        for queue in list(self.queues):
            if fault := queue.take_fault():
                raise Error(fault)

    def upload_all(self, device: Device) -> None:
        images = self._best_of_each(self.by_source, device)
        if not images:
            raise self._no_image(self.name, list(self.manifest.images), device)
        for image in images:
            self.upload(image, device)

    def rebuild_advice(self, device: Device) -> str:
        return rebuild_advice(self.manifest.origin.distribution, device.chip)

    def _no_image(self, what: str, shipped: list[Image], device: Device) -> Error:
        targets = ", ".join(dict.fromkeys(image.target for image in shipped))
        message = f"{what} has no image for {device}. It is built for {targets}. "
        driver = device.driver
        needed = min((image.driver for image in shipped if _rank(image, device)), default=0)
        if needed > driver.version:
            message += (
                f"One needs a driver for {driver.release(needed)}, and this one is for "
                f"{driver.release(driver.version)}: update it, or: "
            )
        return Error(message + self.rebuild_advice(device))

    def _best_of_each(self, sources: Iterable[str], device: Device) -> list[Image]:
        found = [self.best(source, device) for source in sources]
        return [image for image in found if image]

    def _has_image(self, device: Device) -> bool:
        return any(self.best(source, device) for source in list(self.by_source))


def _rank(image: Image, device: Device) -> Rank:
    return device.driver.rank(image.target, device.arch)
