"""Fills a local variable that starts with addresses in shared memory, as nvcc does.

For `int* buffers[2] = {first, second}`, clang copies from a constant. But neither AMD nor the CPU
knows those addresses before a block runs.
"""

from __future__ import annotations

import re

from gpu_build_backend.languages.llvm_ir.cpu.module_text import (
    GLOBAL,
    Module,
    Variable,
    split_commas,
)
from gpu_build_backend.languages.llvm_ir.llvm import NAME

# In no string.
_HOLDS_SHARED_ADDRESS = re.compile(r'(?m)^@\S+ = private (?:(?! c").)*ptr addrspace\(3\) @')
_COPY = re.compile(
    r"  call void @llvm\.memcpy\.[\w.]+\((?P<type>ptr(?: addrspace\(\d+\))?) "
    rf"align (?P<alignment>\d+) (?P<target>%{NAME}), (?P<source>.*), i1 false\)(?P<notes>, !.*)?"
)


def stored_directly(text: str) -> str:
    if not _HOLDS_SHARED_ADDRESS.search(text):
        return text
    module = Module(text)
    constants = {
        name: variable
        for name, variable in module.variables.items()
        if _HOLDS_SHARED_ADDRESS.match(str(variable))
    }
    for function in module.functions.values():
        function.lines = [_as_store(line, constants) for line in function.lines]
    for name in constants:
        del module.variables[name]
    return str(module)


def _as_store(line: str, constants: dict[str, Variable]) -> str:
    copy = _COPY.fullmatch(line)
    source = GLOBAL.search(copy["source"]) if copy else None
    if not copy or not source or source[1] not in constants:
        return line
    constant = constants[source[1]]
    value = split_commas(constant.after)[0]
    target = f"{copy['type']} {copy['target']}, align {copy['alignment']}"
    return f"  store {constant.type} {value}, {target}{copy['notes'] or ''}"
