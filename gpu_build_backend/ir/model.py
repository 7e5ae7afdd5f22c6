"""A module of LLVM IR, with its variables, functions and basic blocks."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Self

from gpu_build_backend.ir import types
from gpu_build_backend.ir.instructions import Attributes, Branch, Instruction
from gpu_build_backend.ir.types import Type
from gpu_build_backend.ir.values import Global, Local, Value, string

KERNEL_CONVENTIONS = ("ptx_kernel", "amdgpu_kernel")


@dataclass(eq=False)
class Block:
    """A basic block. Its phis come first, and its last instruction is a terminator."""

    name: str
    instructions: list[Instruction] = field(default_factory=list)

    def copy(self) -> Block:
        return Block(self.name, [instruction.copy() for instruction in self.instructions])

    @property
    def successors(self) -> tuple[str, ...]:
        terminator = self.instructions[-1]
        return terminator.targets if isinstance(terminator, Branch) else ()


@dataclass
class Parameter:
    type: Type
    name: str = ""  # a declaration's have none
    attributes: Attributes = field(default_factory=dict)

    @property
    def value(self) -> Local:
        return Local(self.type, self.name)


@dataclass(eq=False, kw_only=True)
class Symbol:
    """What functions, variables and aliases have in common."""

    name: str
    linkage: str = ""  # empty for the default, which is external
    # Such as dso_local, hidden, unnamed_addr, externally_initialized or thread_local(localdynamic).
    qualifiers: list[str] = field(default_factory=list)
    address_space: int = 0
    section: str = ""  # in its quotes
    comdat: str = ""
    alignment: int = 0
    attributes: Attributes = field(default_factory=dict)
    metadata: list[tuple[str, str]] = field(default_factory=list)  # each a kind and a node

    @property
    def address(self) -> Global:
        return Global(types.Pointer(self.address_space), self.name)

    @property
    def is_local(self) -> bool:
        """Return whether no other module can name it."""
        return self.linkage in ("private", "internal")

    def copy(self) -> Self:
        return dataclasses.replace(
            self,
            qualifiers=list(self.qualifiers),
            attributes=dict(self.attributes),
            metadata=list(self.metadata),
        )

    def set_linkage(self, linkage: str, *qualifiers: str) -> None:
        """Set the linkage, and replace the visibility, since not every linkage allows one."""
        self.linkage = linkage
        self.comdat = ""
        kept = [each for each in self.qualifiers if each not in _VISIBILITY]
        self.qualifiers = [*qualifiers, *kept]


_VISIBILITY = ("dso_local", "dso_preemptable", "hidden", "protected")


@dataclass(eq=False, kw_only=True)
class Variable(Symbol):
    type: Type
    initializer: Value | None = None  # a declaration has none
    is_constant: bool = False


@dataclass(eq=False, kw_only=True)
class Alias(Symbol):
    type: Type
    target: Value


@dataclass(eq=False, kw_only=True)
class Function(Symbol):
    """A function, which is a declaration if it has no basic blocks.

    Values and blocks without a name are numbered, and LLVM reads those only in rising order. So a
    pass may add and remove instructions, and must not reorder them.
    """

    result: Type
    parameters: list[Parameter]
    is_variadic: bool = False
    convention: str = ""
    result_attributes: Attributes = field(default_factory=dict)
    personality: Value | None = None
    blocks: list[Block] = field(default_factory=list)
    _taken_names: set[str] = field(default_factory=set, repr=False)

    @property
    def is_kernel(self) -> bool:
        return bool(self.blocks) and self.convention in KERNEL_CONVENTIONS

    def copy(self) -> Self:
        return dataclasses.replace(
            super().copy(),
            parameters=[
                Parameter(each.type, each.name, dict(each.attributes)) for each in self.parameters
            ],
            result_attributes=dict(self.result_attributes),
            blocks=[block.copy() for block in self.blocks],
            _taken_names=set(),
        )

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def reserve_names(self) -> None:
        """Note the names that `fresh_name` must avoid. A builder does, before it takes the blocks apart."""
        if not self._taken_names:
            self._taken_names.update(parameter.name for parameter in self.parameters)
            self._taken_names.update(block.name for block in self.blocks)
            self._taken_names.update(instruction.name for instruction in self.instructions())

    def fresh_name(self) -> str:
        """Return a name that no value or basic block of this function has."""
        self.reserve_names()
        name = f"t.{len(self._taken_names)}"
        while name in self._taken_names:
            name += "_"
        self._taken_names.add(name)
        return name


@dataclass(eq=False)
class Module:
    source_name: str = ""  # these three are in their quotes
    triple: str = ""
    data_layout: str = ""
    assembly: list[str] = field(default_factory=list)
    structs: dict[str, types.Struct | None] = field(default_factory=dict)  # None for an opaque one
    comdats: dict[str, str] = field(default_factory=dict)  # each one's way of selection
    variables: dict[str, Variable] = field(default_factory=dict)
    aliases: dict[str, Alias] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)
    # The text of each node, by its name such as !12. metadata.py reads those that a pass needs.
    metadata: dict[str, str] = field(default_factory=dict)

    def copy(self) -> Module:
        """Return a module that a pass may change without changing this one."""
        return dataclasses.replace(
            self,
            structs=dict(self.structs),
            variables={name: each.copy() for name, each in self.variables.items()},
            aliases={name: each.copy() for name, each in self.aliases.items()},
            functions={name: each.copy() for name, each in self.functions.items()},
            metadata=dict(self.metadata),
        )

    def definitions(self) -> list[Function]:
        return [function for function in self.functions.values() if function.blocks]

    def kernels(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_kernel]

    def names_a_function(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self.functions)

    def symbols(self) -> list[Symbol]:
        return [*self.variables.values(), *self.aliases.values(), *self.functions.values()]

    def add(self, symbol: Function | Variable) -> Global:
        """Add the symbol, in place of any other of its name, and return its address."""
        if isinstance(symbol, Function):
            self.functions[symbol.name] = symbol
        else:
            self.variables[symbol.name] = symbol
        return symbol.address

    def add_string(self, name: str, text: str, linkage: str = "private") -> Global:
        value = string(text.encode())
        variable = Variable(name=name, type=value.type, initializer=value, is_constant=True)
        variable.set_linkage(linkage, "unnamed_addr" if linkage == "private" else "protected")
        return self.add(variable)

    def merge(self, other: Module) -> None:
        """Take over the other module's variables and functions. A declared function replaces nothing."""
        self.variables |= other.variables
        for name, function in other.functions.items():
            if function.blocks or name not in self.functions:
                self.functions[name] = function

    def declare(self, name: str, result: Type, parameters: Iterable[Type]) -> Function:
        """Return the function of this name, which is declared first if the module lacks it."""
        if name not in self.functions:
            self.add(
                Function(name=name, result=result, parameters=list(map(Parameter, parameters)))
            )
        return self.functions[name]

    def resolve(self, type: Type) -> Type:
        """Return the fields of a named struct. Any other type is returned as it is."""
        return (self.structs.get(type.name) or type) if isinstance(type, types.Named) else type
