"""Has a module tell templates/cpu/checks of each access to memory, for cpu-checked."""

from __future__ import annotations

import enum
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.languages.llvm_ir import strings
from gpu_build_backend.languages.llvm_ir.cpu import retarget, waiting
from gpu_build_backend.languages.llvm_ir.cpu.module_text import (
    Function,
    Module,
    size_of,
    split_commas,
    split_first,
    string_constant,
)
from gpu_build_backend.languages.llvm_ir.cpu.origins import Origins
from gpu_build_backend.languages.llvm_ir.cpu.places import Places
from gpu_build_backend.languages.llvm_ir.cpu.purposes import Purposes
from gpu_build_backend.vendors import host
from gpu_build_backend.vendors.cpu import toolkit

# No pass here adds, moves or drops an access to anything but a local variable.
_PASSES = "function(sroa),always-inline,cgscc(inline,function(sroa)),function(dce)"
_OWN_LOAD = ", !gpu_build_own_load "  # the others are what is left of a copy
_INSTRUCTION = re.compile(
    r"(?:  \S+ = |  )(?P<operation>load|store|atomicrmw|cmpxchg)"
    r"(?P<manner>(?: (?:atomic|weak|volatile))*) (?P<operands>.*)"
)
_MEMORY_CALL = re.compile(r"@llvm\.mem(?P<operation>cpy|move|set)\.[\w.]+(?P<rest>\(.*)")
_PLACED_CALL = re.compile(rf"call [^@]*@({'|'.join(sorted(waiting.PRIMITIVES))}|gpu_build_trap)\(")
_ORDERINGS = re.compile(r"( (unordered|monotonic|acquire|release|acq_rel|seq_cst))+$")
_POINTER_ATTRIBUTES = re.compile(r"ptr(?: (?:align \d+|no\w+|\w+only|\w+\([^)]*\)))* ")
# Where a pointer came from, if not from the kernel's parameter of that index.
_FROM_VARIABLE = -1
_FROM_ELSEWHERE = -2


class Manner(enum.IntFlag):
    """As in templates/cpu/checks/checks.h."""

    READS = 1
    WRITES = 2
    ATOMIC = 4
    VOLATILE = 8
    COPY = 16
    DECIDES = 32
    PUTS_BACK = 64


@dataclass(frozen=True)
class _Access:
    pointer: str
    size: str  # with its type
    alignment: int
    manner: Manner


def simplified(space: Workspace, retargeted: retarget.Retargeted) -> str:
    """The module with its pointers in registers, where their origins can be seen.

    The whole optimiser would remove faulty accesses, and add harmless ones that look like races.
    """
    text = re.sub(r"(?m)^  \S+ = load .*", rf"\g<0>{_OWN_LOAD}!{{}}", retargeted.text)
    text = re.sub(r"(?m)^attributes #.*", _inlinable, text)
    Path(".out/plain.ll").write_text(text + retargeted.kernel_list(), encoding="utf-8")
    clang = [*toolkit.clang(space.job.targets[0]), "-w", "-Xclang", "-disable-llvm-passes"]
    space.run("clang", *clang, "-c", "-emit-llvm", ".out/plain.ll", "-o", ".out/plain.bc")
    lld = [*host.zig("ld.lld"), "-shared", "--lto-emit-llvm", f"--lto-newpm-passes={_PASSES}"]
    lld.append("-mllvm=-inline-threshold=5000")
    space.run("lld", *lld, ".out/plain.bc", "-o", ".out/simple.bc")
    space.run("clang", *clang, "-S", "-emit-llvm", ".out/simple.bc", "-o", ".out/simple.ll")
    text = strings.shielded(Path(".out/simple.ll").read_text(encoding="utf-8"))
    return re.sub(rf"(?m)^(target \w+|@{retarget.KERNEL_LIST}) = .*\n", "", text)


def _inlinable(attributes: re.Match[str]) -> str:
    return re.sub(r" (noinline|optnone)\b", " nounwind", attributes[0])


def instrument(module: Module, kernels: list[retarget.Kernel], source: str) -> None:
    instrumenter = _Instrumenter(module, source)
    names = {kernel.name for kernel in kernels}
    for name, function in module.functions.items():
        instrumenter.instrument(function, name in names)


class _Instrumenter:
    def __init__(self, module: Module, source: str) -> None:
        self._module = module
        self._places = Places(module.rest, source)
        self._strings: dict[str, str] = {}
        module.declare("void @gpu_build_check(ptr, i64, i32, i32, ptr, i32, ptr)")
        module.declare("void @gpu_build_check_local(ptr, i64, i32, i32, ptr, i64, ptr)")
        module.declare("void @gpu_build_check_stored()")
        module.declare("void @gpu_build_note_place(ptr)")

    def instrument(self, function: Function, is_kernel: bool) -> None:
        origins = Origins(function)
        purposes = Purposes(function, origins, is_kernel)
        lines: list[str] = []
        for line, following in itertools.pairwise([*function.lines, ""]):
            accesses = [_with_purpose(each, line, purposes) for each in _accesses(line)]
            if _may_fail(line, following) and ", !dbg " in line:
                lines.append(f"  call void @gpu_build_note_place({self._place(line)})")
            for access in accesses:
                lines += self._check(access, line, origins, is_kernel)
            lines.append(line)
            if any(Manner.WRITES in each.manner for each in accesses):
                lines.append("  call void @gpu_build_check_stored()")
        function.lines = lines

    def _check(self, access: _Access, line: str, origins: Origins, is_kernel: bool) -> list[str]:
        lines = []
        size = access.size
        if not size.startswith("i64 "):
            wide = f"%gpu_build.size.{len(origins.definitions)}"
            origins.definitions[wide] = f"zext {size} to i64"
            lines.append(f"  {wide} = {origins.definitions[wide]}")
            size = f"i64 {wide}"
        base = origins.base_of(access.pointer)
        arguments = [f"ptr {access.pointer}", size, f"i32 {access.manner:d}"]
        arguments += [f"i32 {access.alignment}", f"ptr {base}"]
        local_type = origins.local_type(base)
        if local_type:
            called = "gpu_build_check_local"
            arguments.append(f"i64 {size_of(local_type, 'i64')}")
        else:
            called = "gpu_build_check"
            origin = _FROM_VARIABLE if base.startswith("@") else _FROM_ELSEWHERE
            if is_kernel:
                origin = origins.parameters.get(base, origin)
            arguments.append(f"i32 {origin}")
        return [*lines, f"  call void @{called}({', '.join(arguments)}, {self._place(line)})"]

    def _place(self, line: str) -> str:
        place = self._places.of(line)
        if place not in self._strings:
            name = self._strings[place] = f"gpu_build_place.{len(self._strings)}"
            self._module.variables[name] = string_constant(name, f"{place}\0")
        return f"ptr @{self._strings[place]}"


def _may_fail(line: str, following: str) -> bool:
    """A call that never returns, as Rust's panic, may trap in a library that has no lines."""
    never_returns = " call " in line and following.startswith("  unreachable")
    return never_returns or bool(_PLACED_CALL.search(line))


def _with_purpose(access: _Access, line: str, purposes: Purposes) -> _Access:
    manner = access.manner
    if Manner.READS not in manner:
        return access
    if manner & (Manner.ATOMIC | Manner.VOLATILE) and purposes.decides(line):
        manner |= Manner.DECIDES
    if Manner.WRITES not in manner and purposes.is_guess(line, access.pointer):
        manner |= Manner.ATOMIC
    if purposes.puts_back(line, access.pointer):
        manner |= Manner.PUTS_BACK
    return replace(access, manner=manner)


def _accesses(line: str) -> list[_Access]:
    if match := _INSTRUCTION.match(line):
        return [_of_instruction(match)]
    if match := _MEMORY_CALL.search(line):
        return _of_memory_call(match)
    return []


def _of_instruction(match: re.Match[str]) -> _Access:
    operation = match["operation"]
    first, second, *_ = [_ORDERINGS.sub("", each) for each in split_commas(match["operands"])]
    if operation == "load":
        pointer, own_type, manner = second, first, Manner.READS
        if _OWN_LOAD not in match[0] and not first.startswith(("float", "double", "ptr", "<")):
            manner |= Manner.COPY
    elif operation == "store":
        pointer, own_type, manner = second, split_first(first)[0], Manner.WRITES
    else:
        pointer, own_type = first[first.index("ptr ") :], split_first(second)[0]
        manner = Manner.WRITES | Manner.ATOMIC | Manner.READS
    if "atomic" in match["manner"]:
        manner |= Manner.ATOMIC
    if "volatile" in match["manner"]:
        manner |= Manner.VOLATILE
    size = f"i64 {size_of(own_type, 'i64')}"
    return _Access(pointer.removeprefix("ptr "), size, _alignment(match["operands"]), manner)


def _of_memory_call(match: re.Match[str]) -> list[_Access]:
    target, source, size, _ = split_commas(split_first(match["rest"])[0][1:-1])
    size = size.replace(" noundef", "")
    parts = [(source, Manner.READS | Manner.COPY), (target, Manner.WRITES)]
    if match["operation"] == "set":
        del parts[0]
    return [
        _Access(_POINTER_ATTRIBUTES.sub("", written, count=1), size, _alignment(written), manner)
        for written, manner in parts
    ]


def _alignment(text: str) -> int:
    """A GPU asks for no more than that of its widest access."""
    found = re.search(r" align (\d+)", text)
    return min(int(found[1]), 16) if found else 1
