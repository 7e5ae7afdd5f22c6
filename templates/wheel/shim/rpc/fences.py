"""Keeps the server's reads and writes in order, as the device sees them.

x86-64 does so by itself. Arm needs an instruction that no library exports: a lock orders accesses
only among the CPU's cores, and only in one direction. So a function of two instructions is made here.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import sys
import sysconfig
from collections.abc import Callable
from functools import cache

from ..errors import Error

Fence = Callable[[], None]

# dmb sy; ret. "sy" covers the whole system, and so the outer domain that Linux uses for devices.
ARM_FENCE = bytes.fromhex("bf3f03d5 c0035fd6")


@cache
def of_this_host() -> Fence | None:
    """Return the memory fence that this host needs, or None if it needs none."""
    machine = sysconfig.get_platform() if sys.platform == "win32" else os.uname().machine
    if machine in ("x86_64", "win-amd64"):
        return None
    if machine != "aarch64":
        raise Error(f"calls to the host need x86-64, or Linux on Arm, and this is {machine}")
    return _function_of(ARM_FENCE)


def _function_of(code: bytes) -> Fence:
    """Return a function that runs this machine code.

    Linux brings the instruction cache up to date when a page first becomes executable.
    """
    page = mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE)
    page.write(code)
    start = ctypes.c_char.from_buffer(page)
    protect = ctypes.CDLL(None, use_errno=True).mprotect
    if protect(ctypes.byref(start), ctypes.c_size_t(len(page)), mmap.PROT_READ | mmap.PROT_EXEC):
        raise Error(
            "calls to the host need a page of executable memory on Arm, and the system refuses "
            f"it ({os.strerror(ctypes.get_errno())}). Allow that in its security policy"
        )
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(start))  # the page stays for good
    fence: Fence = ctypes.PYFUNCTYPE(None)(ctypes.addressof(start))
    return fence
