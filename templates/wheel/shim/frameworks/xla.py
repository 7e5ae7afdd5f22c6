"""The handler that XLA calls to run a plan. The structs are those of xla/ffi/api/c_api.h.

XLA may capture the handler's launches in a command buffer and replay them. So the handler waits for
nothing, and the kernels are loaded while tracing.
"""

from __future__ import annotations

import ctypes
import os
import re
import threading
from collections import Counter
from collections.abc import Callable, Collection
from ctypes import POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p, sizeof
from functools import partial
from itertools import product
from typing import Any

from ..arrays import memory_from
from ..drivers import CPU, Device
from ..drivers.devices import Devices
from ..errors import Error
from .replay import Plan
from .xla_queue import Queue

# Within one major version XLA only adds to the records. It refuses a minor one that it has dropped.
MAJOR = 0
OLDEST_MINOR = 1
NEWEST_MINOR = 4
PLATFORMS = {"cpu": CPU, "CUDA": "nvidia", "ROCM": "amd"}
METADATA = 1  # the type of an extension
COMMAND_BUFFER_COMPATIBLE = 1
INTERNAL_ERROR = 13

START = (("struct_size", c_size_t), ("extension", c_void_p))  # of most records
Call = ctypes.PYFUNCTYPE(c_void_p, c_void_p)  # returns an error or null, and never blocks
Callback = ctypes.CFUNCTYPE(c_void_p, c_void_p)


class Version(Structure):
    _fields_ = (*START, ("major", c_int), ("minor", c_int))


class Metadata(Structure):
    _fields_ = (("struct_size", c_size_t), ("version", Version), ("traits", ctypes.c_uint32))


class Extension(Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("type", c_int),
        ("next", c_void_p),
        ("metadata", POINTER(Metadata)),
    )


class Api(Structure):
    _fields_ = (
        *START,
        ("version", Version),
        ("internal", c_void_p),
        ("create_error", Call),
        ("before_stream", c_void_p * 3),
        ("get_stream", Call),
        ("before_device", c_void_p * 12),
        ("get_device", Call),
    )


class Buffer(Structure):
    _fields_ = (*START, ("dtype", c_int), ("data", c_uint64))


class Buffers(Structure):
    _fields_ = (
        *START,
        ("count", ctypes.c_int64),
        ("types", c_void_p),
        ("items", c_void_p),  # the address of each Buffer
    )


class Scalar(Structure):
    _fields_ = (("dtype", c_int), ("value", c_void_p))


class Attributes(Structure):
    _fields_ = (
        *START,
        ("count", ctypes.c_int64),
        ("types", c_void_p),
        ("names", c_void_p),
        ("items", c_void_p),  # the address of each Scalar
    )


class Frame(Structure):
    _fields_ = (
        *START,
        ("api", c_void_p),
        ("context", c_void_p),
        ("stage", c_int),
        ("operands", Buffers),
        ("results", Buffers),
        ("attributes", Attributes),
    )


class Question(Structure):
    """The arguments of XLA's functions that return a call's stream or device."""

    _fields_ = (*START, ("context", c_void_p), ("answer", c_uint64))


class Failure(Structure):
    _fields_ = (*START, ("message", c_char_p), ("code", c_int))


def _field(*path: Any) -> memoryview:
    """Return a view whose item `address >> 3` is this field of the struct at that address.

    That is much faster than reading the field through ctypes.
    """
    return memory_from(sum(each.offset for each in path)).cast("Q")


WORD = _field()
EXTENSION = _field(Frame.extension)
CONTEXT = _field(Frame.context)
ATTRIBUTES = _field(Frame.attributes, Attributes.items)
OPERANDS = _field(Frame.operands, Buffers.items)
RESULTS = _field(Frame.results, Buffers.items)
VALUE = _field(Scalar.value)
DATA = _field(Buffer.data)

_lock = threading.Lock()


class Asker:
    """Asks XLA for the stream or the device of a call, with `Api`'s function of this name."""

    def __init__(self, function: str) -> None:
        self._function = function
        self._spare: list[tuple[Question, Callable[[], int | None]]] = []

    def ask(self, frame: int) -> int:
        try:
            question, send = taken = self._spare.pop()  # so that no other thread writes to it
        except IndexError:
            question = Question(sizeof(Question))
            function = getattr(Api.from_address(Frame.from_address(frame).api), self._function)
            question, send = taken = question, partial(function, byref(question))
        question.context = CONTEXT[frame >> 3]
        if send():
            raise Error("XLA does not say which device and stream this call is on")
        answer: int = question.answer
        self._spare.append(taken)
        return answer


class Platform:
    """Answers the calls of one of XLA's platforms."""

    def __init__(
        self, vendor: str, plans: dict[int, Plan], queue: Queue, minor: int, traits: int
    ) -> None:
        self._vendor = vendor
        self._plans = plans
        self._queue = queue
        self._minor = minor
        self._traits = traits
        self._stream = Asker("get_stream")
        self._device = Asker("get_device")
        self._has_one_device = False  # as far as is known

    def answer(self, frame: int) -> int | None:
        try:
            extension = EXTENSION[frame >> 3]
            if not extension or not self._describe(Extension.from_address(extension)):
                self._execute(frame)
        except BaseException as error:  # ctypes would print it, and XLA would see a success
            message = f"{type(error).__name__}: {error}".encode(errors="replace")
            failure = Failure(sizeof(Failure), None, message, INTERNAL_ERROR)
            made: int = Api.from_address(Frame.from_address(frame).api).create_error(byref(failure))
            return made
        return None

    def _describe(self, extension: Extension) -> bool:
        if extension.type != METADATA:
            return False
        metadata = extension.metadata.contents
        metadata.version = Version(sizeof(Version), None, MAJOR, self._minor)
        metadata.traits = self._traits
        return True

    def _execute(self, frame: int) -> None:
        at = frame >> 3
        scalar = WORD[ATTRIBUTES[at] >> 3]
        plan = self._plans.get(WORD[VALUE[scalar >> 3] >> 3])
        if not plan:
            raise Error(
                "this program was traced in another process. Trace the function here too, as "
                "with jax.eval_shape, and the same shapes"
            )
        addresses = []
        for is_result, position in plan.buffers:
            buffers = RESULTS[at] if is_result else OPERANDS[at]
            addresses.append(DATA[WORD[(buffers >> 3) + position] >> 3])
        if self._vendor == CPU:
            device = plan.devices[CPU, None]
            stream = 0
        else:
            index = 0 if self._has_one_device else self._device.ask(frame)
            device = plan.devices[self._vendor, index]
            stream = self._stream.ask(frame)
            self._has_one_device = len(device.driver.devices) == 1
        try:
            for step in plan.steps:
                step.run(device, addresses, stream)
        except Exception as error:
            if not plan.has_results:
                self._queue.note_fault(str(error))
            raise


class Handler:
    """Keeps the plans, under two targets of XLA's.

    A command buffer knows only the order of calls that share an array, and would replay a call
    without Python. So calls with effects have a target that stays out of command buffers.
    """

    def __init__(self, jax: Any, name: str) -> None:
        self._pure_target = name
        self._effects_target = f"{name}.with_effects"
        self._plans: dict[int, Plan] = {}
        self._holders: Counter[int] = Counter()
        minor = _minor_version(jax)
        jax.default_backend()  # starts XLA, so that a refusal comes now
        self.queue = Queue(jax)
        traits = {self._effects_target: 0, self._pure_target: COMMAND_BUFFER_COMPATIBLE}
        for (target, own_traits), (platform, vendor) in product(traits.items(), PLATFORMS.items()):
            callback = Callback(Platform(vendor, self._plans, self.queue, minor, own_traits).answer)
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))  # XLA never forgets one
            try:
                jax.ffi.register_ffi_target(target, jax.ffi.pycapsule(callback), platform=platform)
            except RuntimeError as error:
                raise _unknown_version(jax, str(error)) from None

    def target(self, effects: Collection[str]) -> str:
        return self._effects_target if effects else self._pure_target

    def hold(self, plan: Plan | None) -> None:
        """Let custom calls name a plan, until it has been released as often as it was held."""
        if not plan:
            return
        for step in plan.steps:
            if hasattr(step.module, "queues"):  # a wheel of 0.2.0 has none
                step.module.queues.add(self.queue)
        with _lock:
            self._plans[plan.key] = plan
            self._holders[plan.key] += 1

    def release(self, plan: Plan | None) -> None:
        if not plan:
            return
        self.queue.drain()  # one of its calls may not have run yet
        with _lock:
            self._holders[plan.key] -= 1
            if not self._holders[plan.key]:
                del self._holders[plan.key], self._plans[plan.key]


def handler(jax: Any) -> Handler:
    """Return this shim's handler, and register it on first use.

    XLA accepts a name only once, so a shim that is imported again reuses its old handler.
    """
    name = f"gpu_build.{__package__}"
    with _lock:
        handlers = vars(jax.ffi).setdefault("gpu_build_handlers", {})
        if name not in handlers:
            handlers[name] = Handler(jax, name)
        found: Handler = handlers[name]
        return found


def _minor_version(jax: Any) -> int:
    """Return the minor version of XLA's FFI to use.

    It is read from JAX's own header, because under an unknown version the handler could not even
    report an error.
    """
    path = os.path.join(jax.ffi.include_dir(), "xla", "ffi", "api", "c_api.h")
    try:
        with open(path, encoding="utf-8") as header:
            numbers = dict(re.findall(r"#define XLA_FFI_API_(MAJOR|MINOR) (\d+)", header.read()))
        major = int(numbers["MAJOR"])
        minor = int(numbers["MINOR"])
    except (OSError, KeyError):
        raise _unknown_version(jax, f"{path} names none") from None
    if major != MAJOR or minor < OLDEST_MINOR:
        raise _unknown_version(jax, f"it has {major}.{minor}")
    return min(minor, NEWEST_MINOR)


def _unknown_version(jax: Any, detail: str) -> Error:
    return Error(
        f"this package knows versions {MAJOR}.{OLDEST_MINOR} to {MAJOR}.{NEWEST_MINOR} of XLA's "
        f"FFI, and not that of JAX {jax.__version__} ({detail}). Update the package, or use "
        "JAX 0.10 or 0.11"
    )


def likely_devices(jax: Any, devices: Devices) -> list[Device]:
    """Return the devices of JAX's default platform, since a trace cannot tell where it will run."""
    default = jax.config.jax_default_device
    theirs = jax.local_devices(backend=getattr(default, "platform", default))
    if theirs[0].platform == "cpu":
        return [devices.pick(None, CPU)]
    vendor = "amd" if "rocm" in theirs[0].client.platform_version.lower() else "nvidia"
    if devices.has_cpu and vendor not in devices.vendors:
        return [devices.pick(None, CPU)]
    return [devices.pick(each.local_hardware_id, vendor) for each in theirs]
