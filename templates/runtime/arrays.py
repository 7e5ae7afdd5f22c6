"""Reads and checks the arrays and streams of other libraries, without importing any of them."""

from __future__ import annotations

import ctypes
import math
import struct
import sys
from functools import partial

from . import driver
from .values import show

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .driver import Device
    from .loader import Loader

DL_TENSOR = struct.Struct("QiiiBBHQQQ")
DL_VENDORS = {2: "nvidia", 13: "nvidia", 10: "amd"}
DL_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
DL_NAMES = {6: "bool", 10: "float8_e4m3fn", 12: "float8_e5m2"}
KINDS = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class View:
    """What a launch needs to know of one array."""

    address = size = 0
    dtype: str | None = None  # None for memory that has no element type
    dense, writable = True, True
    device: Device | None = None
    stream: int | None = None  # the stream that its library is using
    export: Callable[[int], None] | None = None  # completes the view once the stream is known
    # How the fast path may repeat these checks: attributes with their values, and the address.
    probes: tuple[dict[str, object], str] | None = None
    ask_stream: Callable[[], int] | None = None

    def __init__(self, value: object) -> None:
        self.value = value


def dtype_name(typestr: str) -> str:
    """From the array interface's spelling to ours, as from <f4 to float32."""
    letter, size = typestr.lstrip("<>|=")[:1], typestr.lstrip("<>|=")[1:]
    if not size.isdigit():
        return typestr
    name = f"{KINDS[letter]}{8 * int(size)}" if letter in KINDS else letter + size
    return "big-endian " * (typestr[0] == ">" and size != "1") + ("bool" if name == "b1" else name)


def numpy_name(dtype: Any) -> str:
    return dtype.name if dtype.name.startswith(("bfloat", "float8")) else dtype_name(dtype.str)


def is_dense(shape: Sequence[int], strides: Sequence[int] | None, step: int) -> bool:
    if not strides or 0 in shape:
        return True
    for length, stride in zip(reversed(shape), reversed(strides), strict=True):
        if length != 1 and stride != step:
            return False
        step *= length
    return True


def read(value: Any, loader: Loader) -> View:
    view, torch, cupy = View(value), sys.modules.get("torch"), sys.modules.get("cupy")
    library = type(value).__module__
    if isinstance(value, getattr(torch, "Tensor", ())):
        _read_torch(view, value, torch)
    elif isinstance(value, getattr(cupy, "ndarray", ())):
        _read_cupy(view, value, cupy)
    elif library == f"{__package__}.memory":
        view.address, view.size, view.dtype = value.address, value.nbytes, value.dtype
        view.device, view.writable = value._device, value._writable
        probes = {"dtype": value.dtype, "_device": view.device, "_writable": view.writable}
        view.probes = probes, "address"
    elif library.startswith("cuda.core") and hasattr(value, "is_device_accessible"):
        view.address, view.size = int(value.handle), value.size
        _locate(view, loader)
    elif hasattr(value, "__dlpack__") and library.startswith("jax"):
        _read_dlpack(view, value)
        view.writable = False
    elif interface := getattr(value, "__cuda_array_interface__", None):
        _read_interface(view, interface)
        _locate(view, loader)
    elif hasattr(value, "__dlpack__"):
        _read_dlpack(view, value)
    else:
        raise TypeError(f"expects a GPU array, an address or None, and got {show(value)}")
    return view


def _on_host(value: object) -> TypeError:
    return TypeError(
        f"expects a GPU array, and got {show(value)} in host memory; copy it to the GPU first, "
        "for example with gpu.to_device()"
    )


def _read_torch(view: View, tensor: Any, torch: Any) -> None:
    if not tensor.is_cuda:
        raise _on_host(tensor)
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("expects a dense tensor, and got a sparse or nested one")
    if tensor.is_conj() or tensor.is_neg():
        raise ValueError("got a lazily conjugated or negated view; pass its .clone()")
    try:
        view.address, view.size = tensor.data_ptr(), tensor.nbytes
    except RuntimeError as error:
        raise TypeError(f"got a tensor without memory of its own ({error})") from None
    index = tensor.get_device()
    view.dtype, view.dense = str(tensor.dtype)[len("torch.") :], tensor.is_contiguous()
    view.device = driver.get("amd" if torch.version.hip else "nvidia").devices[index]
    view.ask_stream = partial(torch._C._cuda_getCurrentRawStream, index)
    view.stream = view.ask_stream()
    if type(tensor) in (torch.Tensor, torch.nn.Parameter):
        probes = {"dtype": tensor.dtype, "is_cuda": True}
        probes |= {"get_device()": index} if torch._C._cuda_getDeviceCount() > 1 else {}
        probes |= {"is_contiguous()": True, "is_neg()": False}
        view.probes = probes | ({"is_conj()": False} if tensor.is_complex() else {}), "data_ptr()"


def _read_cupy(view: View, array: Any, cupy: Any) -> None:
    index, current = array.data.device_id, cupy.cuda.get_current_stream
    view.address, view.size, view.dtype = array.data.ptr, array.nbytes, numpy_name(array.dtype)
    view.dense = array.flags.c_contiguous
    view.device = driver.get("amd" if cupy.cuda.runtime.is_hip else "nvidia").devices[index]
    view.ask_stream = lambda: current(index).ptr
    view.stream = view.ask_stream()
    dense = "_c_contiguous" if hasattr(array, "_c_contiguous") else "flags.c_contiguous"
    view.probes = {"dtype": array.dtype, dense: True, "data.device_id": index}, "data.ptr"


def _read_interface(view: View, interface: dict[str, Any]) -> None:
    if interface.get("mask") is not None:
        raise TypeError("got a masked array; pass its data")
    if interface.get("stream") == 0:
        raise ValueError("got an array whose interface names stream 0, which the protocol forbids")
    typestr, shape = interface["typestr"], interface["shape"]
    # hip-python writes a bare letter for untyped memory, and NumPy's names for types.
    view.dtype = None if typestr in ("b", "B") else dtype_name(typestr)
    digits = int("".join(filter(str.isdigit, typestr)) or 0)
    step = max(1, digits // 8 if view.dtype == typestr and typestr[0] != "V" else digits)
    view.address, view.size = interface["data"][0] or 0, math.prod(shape) * step
    view.dense, view.writable = (
        is_dense(shape, interface.get("strides"), step),
        not interface["data"][1],
    )
    view.stream = None if interface.get("stream") is None else stream_handle(interface["stream"])


def _locate(view: View, loader: Loader) -> None:
    for each in loader.drivers() if view.size else ():
        view.device = view.device or each.device_of(view.address)
    if view.size and not view.device:
        raise _on_host(view.value)


def _read_dlpack(view: View, array: Any) -> None:
    kind, index = array.__dlpack_device__()
    if kind not in DL_VENDORS:
        raise _on_host(array)
    view.device = driver.get(DL_VENDORS[kind]).devices[index]

    def export(stream: int) -> None:
        """The producer makes `stream` wait for its own work."""
        stream = stream or int(DL_VENDORS[kind] == "nvidia")
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 1))
        except TypeError:
            capsule = array.__dlpack__(stream=stream)
        view.value = capsule  # it is not consumed, so dropping it frees the export
        if "dltensor_versioned" in repr(capsule):
            start = _capsule_pointer(capsule, b"dltensor_versioned") + 32
            major, flags = struct.unpack("I20xQ", ctypes.string_at(start - 32, 32))
            if major != 1 or flags & 2:
                raise TypeError("got a copy, or an unknown version of DLPack, from its library")
            view.writable &= not flags & 1
        else:
            start = _capsule_pointer(capsule, b"dltensor")
        data, _, _, rank, code, bits, lanes, *lists, offset = DL_TENSOR.unpack(
            ctypes.string_at(start, DL_TENSOR.size)
        )
        shape, strides = (
            list((ctypes.c_int64 * rank).from_address(at)) if at else [] for at in lists
        )
        view.address, view.size = data + offset, math.prod(shape) * bits * lanes // 8
        view.dtype = DL_NAMES.get(code) or f"{DL_KINDS.get(code, 'other')}{bits}"
        view.dense = is_dense(shape, strides, 1)

    view.export = export


def check(view: View, layout: dict[str, Any]) -> None:
    dtypes, stride, align = layout.get("dtypes"), layout.get("stride", 1), layout.get("align", 1)
    if dtypes and view.dtype is not None and view.dtype not in dtypes:
        names = [
            f"{name[1:]}-byte records" if name[0] == "V" else name for name in (view.dtype, *dtypes)
        ]
        raise TypeError(f"expects an array of {' or '.join(names[1:])}, and got {names[0]}")
    if not view.dense:
        raise ValueError(
            "expects a contiguous array, and got a strided or transposed one; pass a contiguous "
            "copy, or a plain address if the kernel handles strides"
        )
    if not view.writable and not layout.get("const"):
        raise ValueError("expects a writable array, and got a read-only one; pass a copy")
    if view.size and not view.address:
        raise TypeError("got an array without memory of its own")
    if view.address % align:
        raise ValueError(f"expects an array aligned to {align} bytes, and got {view.address:#x}")
    if view.size % stride:
        raise ValueError(f"expects whole elements of {stride} bytes, and got {view.size} bytes")


def stream_handle(stream: Any) -> int:
    if protocol := getattr(stream, "__cuda_stream__", None):
        stream = (protocol() if callable(protocol) else protocol)[1]
    for attribute in ("cuda_stream", "ptr"):
        stream = getattr(stream, attribute, stream)
    if "stream" in type(stream).__name__.lower() and hasattr(stream, "__int__"):
        stream = int(stream)
    if type(stream) is not int or not 0 <= stream < 1 << 64:
        raise TypeError(f"stream must be a library's stream or its handle, and is {show(stream)}")
    return 0 if stream == 1 else stream  # 1 is the default stream's other name


def ambient_stream(index: int) -> int:
    """For a launch whose arguments name no stream: that of a framework which is in use."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    in_use = hasattr(torch, "cuda") and torch.cuda.is_initialized()  # type: ignore[union-attr]
    stream = torch._C._cuda_getCurrentRawStream(index) if torch and in_use else 0
    return stream or (cupy.cuda.get_current_stream(index).ptr if cupy else 0)
