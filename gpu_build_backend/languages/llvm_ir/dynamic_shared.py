"""Makes a module's `extern __shared__` arrays one variable.

They all start at the same address, and kernels use that to see the memory as several types. LLVM
takes two variables for two places, and would reorder or drop the accesses between them.
"""

from __future__ import annotations

from gpu_build_backend.languages.llvm_ir.cpu.module_text import (
    GLOBAL,
    Module,
    Variable,
    split_commas,
)

_NAME = "gpu_build_dynamic_shared"  # the same in every source, so that linking merges them too
_SHARED_SPACE = "addrspace(3)"
_LEAST_ALIGNMENT = 16  # as on NVIDIA, where any of them can hold a float4


def merge(text: str) -> str:
    """Returns the module with one variable in place of all those arrays."""
    if _SHARED_SPACE not in text:
        return text
    module = Module(text)
    arrays = {name: each for name, each in module.variables.items() if _is_dynamic_shared(each)}
    if not arrays:
        return text
    alignment = max(_LEAST_ALIGNMENT, *map(_alignment, arrays.values()))
    for name in arrays:
        del module.variables[name]
    module.variables[_NAME] = Variable(
        _NAME, f"external {_SHARED_SPACE} ", "global", "[0 x i8]", f", align {alignment}"
    )
    for function in module.functions.values():
        function.lines = [
            GLOBAL.sub(lambda use: f"@{_NAME}" if use[1] in arrays else use[0], line)
            for line in function.lines
        ]
    return str(module)


def _is_dynamic_shared(variable: Variable) -> bool:
    is_shared = _SHARED_SPACE in variable.before
    return is_shared and not variable.is_defined and variable.type.startswith("[0 x ")


def _alignment(variable: Variable) -> int:
    for attribute in split_commas(variable.after):
        if attribute.startswith("align "):
            return int(attribute.split()[1])
    return 1
