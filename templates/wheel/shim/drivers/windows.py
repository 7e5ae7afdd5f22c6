"""Finds a driver's DLL by its whole path, so that no search can lead to the current folder."""

import ctypes
from collections.abc import Sequence

LONGEST_PATH = 1 << 15


def places(names: Sequence[str]) -> list[str]:
    """Return the path of a DLL that is already loaded, or else the paths in the system's folder."""
    kernel = ctypes.CDLL("kernel32")
    kernel.GetModuleHandleW.restype = ctypes.c_void_p
    path = ctypes.create_unicode_buffer(LONGEST_PATH)
    for name in names:
        loaded = ctypes.c_void_p(kernel.GetModuleHandleW(name))
        if loaded and kernel.GetModuleFileNameW(loaded, path, LONGEST_PATH):
            return [path.value]
    kernel.GetSystemDirectoryW(path, LONGEST_PATH)
    return [f"{path.value}\\{name}" for name in names]
