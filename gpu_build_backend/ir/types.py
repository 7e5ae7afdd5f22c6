"""LLVM's types. They are immutable, and equal when they are spelled alike."""

from __future__ import annotations

import msgspec

from gpu_build_backend.ir import names

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}
FLOAT_BITS |= {"x86_fp80": 80, "fp128": 128, "ppc_fp128": 128}


class Type(msgspec.Struct, frozen=True, gc=False):
    @property
    def scalar(self) -> Type:
        """Return the type of a vector's lanes, or else this type."""
        return self

    def with_scalar(self, scalar: Type) -> Type:
        """Return a vector as long as this one with lanes of `scalar`, or else `scalar`."""
        return scalar


class Keyword(Type, frozen=True, gc=False):
    """A type that holds no data: void, label, metadata or token."""

    name: str

    def __str__(self) -> str:
        return self.name


class Integer(Type, frozen=True, gc=False):
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


class Float(Type, frozen=True, gc=False):
    name: str

    @property
    def bits(self) -> int:
        return FLOAT_BITS[self.name]

    def __str__(self) -> str:
        return self.name


class Pointer(Type, frozen=True, gc=False):
    address_space: int = 0

    def __str__(self) -> str:
        return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"


class Vector(Type, frozen=True, gc=False):
    count: int
    element: Type

    @property
    def scalar(self) -> Type:
        return self.element

    def with_scalar(self, scalar: Type) -> Type:
        return Vector(self.count, scalar)

    def __str__(self) -> str:
        return f"<{self.count} x {self.element}>"


class Array(Type, frozen=True, gc=False):
    count: int
    element: Type

    def __str__(self) -> str:
        return f"[{self.count} x {self.element}]"


class Struct(Type, frozen=True, gc=False):
    fields: tuple[Type, ...]
    is_packed: bool = False

    def __str__(self) -> str:
        inside = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{inside}>" if self.is_packed else inside


class Named(Type, frozen=True, gc=False):
    """A struct whose fields are in `Module.structs`."""

    name: str

    def __str__(self) -> str:
        return f"%{names.spelled(self.name)}"


class Signature(Type, frozen=True, gc=False):
    """The type of a function."""

    result: Type
    parameters: tuple[Type, ...]
    is_variadic: bool = False

    def __str__(self) -> str:
        parameters = list(map(str, self.parameters))
        if self.is_variadic:
            parameters.append("...")
        return f"{self.result} ({', '.join(parameters)})"


VOID = Keyword("void")
METADATA = Keyword("metadata")
TOKEN = Keyword("token")
I1 = Integer(1)
I8 = Integer(8)
I32 = Integer(32)
I64 = Integer(64)
FLOAT = Float("float")
DOUBLE = Float("double")
PTR = Pointer()


def mangled(type: Type) -> str:
    """Return the suffix that this type gives an overloaded intrinsic, such as v4f32."""
    match type:
        case Vector(count, element):
            return f"v{count}{mangled(element)}"
        case Float("bfloat"):
            return "bf16"
        case Float():
            return f"f{type.bits}"
        case Pointer(address_space):
            return f"p{address_space}"
    return str(type)
