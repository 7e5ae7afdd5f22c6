"""Loads the C launcher for this platform, and gives it Python's functions."""

from __future__ import annotations

import ctypes
import os
import struct
import sys
from types import SimpleNamespace
from typing import Any

WORD = ctypes.sizeof(ctypes.c_void_p)
# What a guard or the packing raises for a value that the checked path should look at.
REFUSALS = (
    TypeError,
    ValueError,
    ArithmeticError,
    LookupError,
    RuntimeError,
    BufferError,
    struct.error,
)


def file_name() -> str:
    """Return this platform's library. The first dot keeps importers from taking it for a module."""
    if sys.platform == "win32":
        return "launcher.windows-x86_64.dll"
    return f"launcher.{sys.platform}-{os.uname().machine}.so"


def _load() -> Any:
    """Return the launcher's functions and types, or raise ImportError if it cannot run here."""
    if sys.implementation.name != "cpython":
        raise ImportError("the C launcher needs CPython")
    sample = object()
    header_size = object.__basicsize__
    if ctypes.c_size_t.from_address(id(sample) + header_size - WORD).value != id(object):
        raise ImportError("the header of this Python's objects does not end in their type")
    try:
        library = ctypes.PyDLL(os.path.join(os.path.dirname(__file__), file_name()))
        library.gpu_build_imports.restype = ctypes.c_char_p
        names = library.gpu_build_imports().decode().split()
        functions = b"".join([bytes(ctypes.pythonapi[name]) for name in names])
    except (OSError, AttributeError) as error:
        raise ImportError(error) from None
    made = SimpleNamespace(
        header_size=header_size, tuple_type=tuple, bytearray_type=bytearray, refusals=REFUSALS
    )
    if not library.gpu_build_start(functions, ctypes.py_object(made), ctypes.py_object(None)):
        raise ImportError("the C launcher serves only the main interpreter")
    return made


launcher = _load()
