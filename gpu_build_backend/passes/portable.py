"""Passes that give portable IR, as written by hand or by rustc, its meaning on one vendor's devices."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from gpu_build_backend import ir

AXES = "xyz"
_INDICES = ("thread_id", "block_id", "block_dim", "grid_dim")
_TARGET_ATTRIBUTES = ('"target-cpu"', '"target-features"', '"tune-cpu"')
_APPROXIMATE = ("afn", "arcp")


@dataclass(frozen=True)
class Snippet:
    """The instructions of a helper's body, and the declaration of the function that they call."""

    body: str
    declaration: str


def forget_target(module: ir.Module) -> None:
    module.triple = ""
    module.data_layout = ""
    for function in module.functions.values():
        calls = [each for each in function.instructions() if isinstance(each, ir.Call)]
        for attributes in (function.attributes, *(call.attributes for call in calls)):
            for name in _TARGET_ATTRIBUTES:
                attributes.pop(name, None)


def mark_kernels(module: ir.Module, kernels: Collection[str], convention: str) -> None:
    for name in kernels:
        kernel = module.functions[name]
        kernel.set_linkage("")
        kernel.convention = convention


def approximate_quotients_and_roots(module: ir.Module) -> None:
    for function in module.definitions():
        for instruction in function.instructions():
            if instruction.opcode == "fdiv" or ir.calls_family(instruction, "llvm.sqrt."):
                instruction.flags += _APPROXIMATE


def define_indices(module: ir.Module, read_index: Callable[[str, str], Snippet]) -> None:
    """Give bodies to @gpu.thread_id.x and the like. Each snippet leaves its result in %value."""
    for index in _INDICES:
        for axis in AXES:
            _define(module, f"gpu.{index}.{axis}", "i32", read_index(index, axis), "i32 %value")


def define_barrier(module: ir.Module, barrier: Snippet) -> None:
    _define(module, "gpu.barrier", "void", barrier, "void")


def _define(module: ir.Module, name: str, result: str, snippet: Snippet, returned: str) -> None:
    if name in module.functions and not module.functions[name].blocks:
        text = f"""
            declare {snippet.declaration}
            define internal {result} @{name}() alwaysinline convergent {{
              {snippet.body}
              ret {returned}
            }}
        """
        module.merge(ir.parse(text))
