"""Finds the kernels of an LLVM module, checks them, and reads their signatures."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpu_build_backend import ir
from gpu_build_backend.binary import layouts
from gpu_build_backend.ir import names, types
from gpu_build_backend.ir.tokens import END, Tokens
from gpu_build_backend.model.binary import Description
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Field, Layout, Param

_SCALARS = {
    "i1": Layout("bool", 1),
    "half": Layout("float", 2),
    "bfloat": Layout("bfloat", 2),
    "float": Layout("float", 4),
    "double": Layout("float", 8),
    **{f"i{8 * size}": Layout("int", size) for size in (1, 2, 4, 8)},
}
_OF_ONE_BLOCK_OR_THREAD = (types.Pointer(3), types.Pointer(5))


def find(module: ir.Module, source: str) -> list[str]:
    instructions = (each for function in module.definitions() for each in function.instructions())
    called = {each.callee_name for each in instructions if isinstance(each, ir.Call)}
    kernels = []
    for function in module.definitions():
        name = function.name
        if not function.is_kernel and '"gpu-kernel"' not in function.attributes:
            continue
        if function.result != types.VOID:
            raise refusal(source, name, "returns a value")
        if function.is_variadic:
            raise refusal(source, name, "is variadic")
        if name in called:
            raise refusal(source, name, "is called from device code")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise BuildError(f"{source}: kernel {name!r} needs a name of letters, digits and _.")
        kernels.append(name)
    return kernels


def refusal(source: str, kernel: str, fault: str) -> BuildError:
    return BuildError(
        f"{source}: kernel {kernel} {fault}. A kernel returns nothing, takes a fixed list of "
        "parameters and is launched only by the host. Return results through a pointer, and move "
        "shared code into a function that is not a kernel."
    )


def describe(module: ir.Module, kernels: list[str], written: str) -> Description:
    """Return the signatures of the kernels and the layouts of the variables.

    `written` is the source's own text, which may still have the typed pointers of llvmlite.ir.
    """
    found = Description()
    pointees = _pointees(written)
    for name in kernels:
        own = pointees.get(name, {})
        found.kernels[name] = [
            _param(module, parameter, index, own.get(parameter.name), name)
            for index, parameter in enumerate(module.functions[name].parameters)
        ]
    for name, variable in module.variables.items():
        if variable.initializer and not ir.is_intrinsic(name):
            layout = _layout(module, variable.type)
            found.globals[name] = layouts.variable(str(variable.type), layout, variable.is_constant)
    return found


def _pointees(written: str) -> dict[str, dict[str, Layout]]:
    """Return what each typed pointer points to, by the names of its function and its parameter."""
    found: dict[str, dict[str, Layout]] = {}
    for line in written.split("\n"):
        if not line.lstrip().startswith("define "):
            continue
        tokens = Tokens(line)
        while tokens.peek() != END and not tokens.peek().startswith("@"):
            tokens.next()
        if tokens.peek() != END:
            function = tokens.name("@")
            found[function] = dict(_typed_pointers(tokens.items[tokens.position :]))
    return found


def _typed_pointers(words: list[str]) -> Iterator[tuple[str, Layout]]:
    for start, word in enumerate(words):
        rest = words[start + 1 :]
        if word not in _SCALARS or words[start - 1] not in ("(", ","):
            continue
        if rest[:4] == ["addrspace", "(", "1", ")"]:
            rest = rest[4:]
        name = next((each for each in rest if each.startswith("%") or each == ","), ",")
        if rest[0] == "*" and rest[1] != "*" and name != ",":
            yield names.read(name[1:]), _SCALARS[word]


def _param(
    module: ir.Module, parameter: ir.Parameter, index: int, pointee: Layout | None, kernel: str
) -> Param:
    name = parameter.name if parameter.name.isidentifier() else f"arg{index}"
    attributes = parameter.attributes
    if "byval" in attributes or "byref" in attributes or parameter.type in _OF_ONE_BLOCK_OR_THREAD:
        raise BuildError(
            f"parameter {name} of kernel {kernel} means different things to the two vendors. "
            "Pass a struct as its own type, without byval, and pointers in address space 0 or 1."
        )
    layout = _layout(module, parameter.type)
    if layout.kind == "pointer":
        layout = layouts.pointer_to(pointee, "readonly" in attributes)
        if pointee and pointee.kind == "int":  # LLVM's integers have no sign
            layout.dtypes.append(f"u{layout.dtypes[0]}")
    elif layout.kind == "int" and "zeroext" in attributes:
        layout = Layout("uint", layout.size)
    return Param(name, str(parameter.type), layout)


def _layout(module: ir.Module, type: ir.Type) -> Layout:
    if str(type) in _SCALARS:
        return _SCALARS[str(type)]
    if isinstance(type, types.Pointer):
        return layouts.pointer_to(None, False)
    size = ir.layout.of(module, type).size
    match module.resolve(type):
        case types.Array(count, element) | types.Vector(count, element):
            return Layout("array", size, count=count, element=_layout(module, element))
        case types.Struct() as struct:
            placed = zip(ir.layout.offsets(module, struct), struct.fields, strict=True)
            fields = [
                Field(f"field{index}", offset, _layout(module, each))
                for index, (offset, each) in enumerate(placed)
            ]
            return Layout("struct", size, fields=fields)
    return Layout("opaque", size)
