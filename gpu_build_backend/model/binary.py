"""What the readers of images and of debug information report."""

from __future__ import annotations

import enum
from typing import NamedTuple

from gpu_build_backend.model.manifest import Entry, HostFunction, Kind, Param, Record, Variable

# The kind of image that is compiled at run time. Its target is a vendor's name, or ANY_VENDOR.
BITCODE: Kind = "bitcode"
ANY_VENDOR = "any"
WORD_BYTES = 8  # the size of a pointer


class Effect(enum.IntEnum):
    """The most that a kernel's code can do which outlasts its launch."""

    NONE = 0
    STOPS = 1  # it may trap or fail an assertion, as a check of its arguments does
    WRITES = 2  # it may write to lasting memory, or print


class Word(NamedTuple):
    """Eight bytes of a kernel's parameter, which may be a pointer."""

    parameter: int
    offset: int  # a multiple of eight


class Behaviour(Record):
    """What one image's code for a kernel may do. It never writes through a word that is not listed."""

    effect: Effect
    parameter_count: int
    written: list[Word] = []  # each is the base of some store's address
    maybe_written: list[Word] = []
    stops: bool = False
    prints: bool = False
    # By symbol, with the compiler's own variables and the runtime's.
    read_variables: list[str] = []
    written_variables: list[str] = []
    variables_written_through: list[str] = []  # each holds a pointer to what is written


def effects_of(behaviours: dict[str, Behaviour]) -> dict[str, Effect]:
    return {symbol: each.effect for symbol, each in behaviours.items()}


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
