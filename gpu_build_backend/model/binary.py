"""What the readers of images and of debug information report."""

from __future__ import annotations

import enum

from gpu_build_backend.model.manifest import Entry, HostFunction, Kind, Param, Record, Variable

# The kind of image that is compiled at run time. Its target is a vendor's name, or ANY_VENDOR.
BITCODE: Kind = "bitcode"
ANY_VENDOR = "any"


class Effect(enum.IntEnum):
    """The most that a kernel's code can do which outlasts its launch."""

    NONE = 0
    STOPS = 1  # it may trap or fail an assertion, as a check of its arguments does
    WRITES = 2  # it may write to lasting memory, or print


class Binary(Record):
    """What the image itself says."""

    kind: Kind
    target: str
    kernels: dict[str, Entry]  # by symbol
    globals: dict[str, int]  # symbol to size
    driver: int = 0
    hints: dict[str, list[Param]] = {}  # the little that it knows of each kernel's parameters


class Description(Record):
    """What the compiler's debug information says, by symbol."""

    kernels: dict[str, list[Param]] = {}
    globals: dict[str, Variable] = {}
    host_functions: dict[str, HostFunction] = {}  # by name

    def update(self, other: Description) -> None:
        self.kernels |= other.kernels
        self.globals |= other.globals
        self.host_functions |= other.host_functions
