"""A program reduced to how addresses move through it. LLVM IR and PTX are both lowered to this.

Values have names, and a name may be assigned many times. The order of the steps means nothing.
"""

from __future__ import annotations

import enum
from dataclasses import dataclass, field

import msgspec

from gpu_build_backend.model.binary import WORD_BYTES

# This value is an address in shared memory, all of which counts as one place.
SHARED = "<shared>"
NOTHING = ""  # the name of a value that holds no address
# A class's table has these for a pure or a deleted virtual function. They trap.
MISSING_METHODS = ("__cxa_pure_virtual", "__cxa_deleted_virtual")
_LARGEST_ALIGNMENT = 4096
_LONGEST_SHORT_SHIFT = 4
_LONGEST_COPY_BY_WORDS = 512


class Operation(enum.Enum):
    """What a computed value keeps of the addresses in its sources."""

    MOVE = enum.auto()  # it is one of them, plus an offset
    SUM = enum.auto()  # it is the sum of two, and either may be the address
    ARITHMETIC = enum.auto()  # no bit of it depends on a higher bit of theirs
    SHORT_SHIFT = enum.auto()  # to the right, as from bytes to elements
    LOW_BITS = enum.auto()  # it has only the bits that tell an address's alignment
    ANY = enum.auto()


class Destination(enum.Enum):
    ANYWHERE = enum.auto()
    PRIVATE = enum.auto()  # local or shared memory, which ends with the block
    ARGUMENT = enum.auto()  # the private memory of one call's argument or result


class Step(msgspec.Struct, eq=False, gc=False):
    sources: tuple[str, ...]


class Compute(Step, eq=False, gc=False):
    target: str
    operation: Operation
    offset: int | None = None  # of a move, if it is a constant


class Load(Step, eq=False, gc=False):
    """A load from its one source. Its offset is None if it may read any bytes there."""

    target: str
    offset: int | None
    size: int


class Store(Step, eq=False, gc=False):
    """A store, whose sources are the address and the value."""

    offset: int | None
    size: int
    destination: Destination


class Escape(Step, eq=False, gc=False):
    """A step that hands its source values to code or memory that cannot be followed."""


class Equality(Step, eq=False, gc=False):
    """A test whether two values are equal. Where they are, a compiler may use either for both."""


class Call(Step, eq=False, gc=False):
    """A call of a function that has a body. Its sources are the arguments."""

    target: str
    callee: str


@dataclass(eq=False)
class Function:
    parameters: list[str] = field(default_factory=list)
    # Only a kernel has these. Each of its parameters is the address of that many bytes.
    parameter_sizes: list[int] | None = None
    result: str = "<result>"
    steps: list[Step] = field(default_factory=list)
    locals: list[str] = field(default_factory=list)  # each is the address of its own memory
    variables: set[str] = field(default_factory=set)  # each is the address of that variable
    stops: bool = False
    prints: bool = False
    has_unknown_effect: bool = False
    calls_through_pointer: bool = False
    may_write_any_pointer: bool = False
    _temporaries: int = 0

    def temporary(self) -> str:
        self._temporaries += 1
        return f"<{self._temporaries}>"

    def new_local(self) -> str:
        self.locals.append(self.temporary())
        return self.locals[-1]

    def compute(
        self, target: str, operation: Operation, *sources: str, offset: int | None = None
    ) -> None:
        if any(sources):
            self.steps.append(Compute(sources, target, operation, offset))

    def load(self, target: str, address: str, offset: int | None, size: int) -> None:
        self.steps.append(Load((address,), target, offset, size))

    def store(
        self, address: str, value: str, offset: int | None, size: int, destination: Destination
    ) -> None:
        self.steps.append(Store((address, value), offset, size, destination))

    def copy(self, to: str, source: str, size: int | None, destination: Destination) -> None:
        """Add a copy of memory. A short one goes by words, which keeps a struct's fields apart."""
        if size is None or size > _LONGEST_COPY_BY_WORDS:
            parts: list[tuple[int | None, int]] = [(None, WORD_BYTES)]
        else:
            parts = [(at, min(WORD_BYTES, size - at)) for at in range(0, size, WORD_BYTES)]
        for offset, part in parts:
            value = self.temporary()
            self.load(value, source, offset, part)
            self.store(to, value, offset, part, destination)

    def escape(self, *sources: str) -> None:
        self.steps.append(Escape(sources))

    def equality(self, first: str, second: str) -> None:
        if first and second:
            self.steps.append(Equality((first, second)))

    def call(self, target: str, callee: str, *arguments: str) -> None:
        self.steps.append(Call(arguments, target, callee))


@dataclass(frozen=True)
class Variable:
    symbol: str
    is_writable: bool  # by a kernel
    pointees: tuple[str, ...]  # the addresses that it starts with: of variables, or SHARED
    is_constant: bool = False  # it is known that not even the host writes it


@dataclass(frozen=True)
class Program:
    functions: dict[str, Function]  # by symbol
    variables: dict[str, Variable]  # by the name of the value that is its address
    address_taken: list[str]  # the functions that a call through a pointer may reach


def of_mask(mask: int | None) -> Operation:
    """Return the operation of a bitwise and, given its constant operand if it has one."""
    is_small = mask is not None and 0 <= mask < _LARGEST_ALIGNMENT
    return Operation.LOW_BITS if is_small else Operation.ARITHMETIC


def of_right_shift(count: int | None) -> Operation:
    """Return the operation of a shift to the right, given its count if that is a constant."""
    is_short = count is not None and 0 <= count <= _LONGEST_SHORT_SHIFT
    return Operation.SHORT_SHIFT if is_short else Operation.ANY
