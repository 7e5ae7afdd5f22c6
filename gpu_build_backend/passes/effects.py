"""Finds what each kernel does that outlasts its launch, which shows the kernels that are empty."""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types
from gpu_build_backend.model.binary import Effect
from gpu_build_backend.passes.provenance import Provenance

_SHARED_AND_LOCAL_MEMORY = (3, 5)
# Declared functions that LLVM takes for writers, and that only wait, vote or tell the time.
_HARMLESS = (
    *(
        f"gpu_build_{name}"
        for name in """
            thread_index block_index block_size grid_size lane sync_ is_ exchange ballot active_mask
            yield clock sleep exit_thread
        """.split()
    ),
    *(
        f"llvm.amdgcn.{name}"
        for name in "s.barrier wave.barrier s.sleep s.memtime s.memrealtime s.getreg endpgm".split()
    ),
    *(f"llvm.{name}" for name in "lifetime. assume readcyclecounter experimental.noalias.".split()),
)
# A trap and a failed assertion: on the CPU, on AMD, and in HIP's header.
_STOPPING = (
    "llvm.trap",
    "gpu_build_trap",
    "gpu_build_assert_failed",
    "_ZN16gpu_build_target13assert_failedEPKcS1_j",
    "__assert_fail",
)


def of_kernels(module: ir.Module) -> dict[str, Effect]:
    """Return each kernel's effect. This drops the bodies of the functions that stop a kernel.

    The module must be optimised, or local variables would pass for results.
    """
    stopping = [module.functions[name] for name in _STOPPING if name in module.functions]
    for function in stopping:
        function.blocks = []  # or an assertion's message would pass for a result
    references = ir.References(module)
    writers = [each.name for each in module.definitions() if _has_own_effect(module, each)]
    effects = dict.fromkeys(references.reaching(*(each.name for each in stopping)), Effect.STOPS)
    effects |= dict.fromkeys(references.reaching(*writers), Effect.WRITES)
    return {kernel.name: effects.get(kernel.name, Effect.NONE) for kernel in module.kernels()}


def allow_optimisation(module: ir.Module) -> None:
    """Take off the marks with which a debug build keeps LLVM from inlining and optimising."""
    for function in module.definitions():
        if function.name in _STOPPING:
            continue  # of_kernels knows these by their names
        calls = [each for each in function.instructions() if isinstance(each, ir.Call)]
        for attributes in (function.attributes, *(call.attributes for call in calls)):
            attributes.pop("noinline", None)
            attributes.pop("optnone", None)


def _has_own_effect(module: ir.Module, function: ir.Function) -> bool:
    provenance = Provenance(function, ir.Uses(function))
    for instruction in function.instructions():
        if isinstance(instruction, ir.MemoryAccess):
            written = None if instruction.opcode == "load" else instruction.pointer
        elif ir.calls_family(instruction, *ir.memory.COPIES, *ir.memory.FILLS):
            written = instruction.operands[1]
        elif isinstance(instruction, ir.Call) and _may_write(module, instruction):
            return True
        else:
            continue
        if written and not _ends_with_the_block(written, provenance):
            return True
    return False


def _ends_with_the_block(pointer: ir.Value, provenance: Provenance) -> bool:
    base = provenance.base_of(pointer)
    spaces = {
        each.type.address_space for each in (pointer, base) if isinstance(each.type, types.Pointer)
    }
    return bool(provenance.alloca_of(base) or spaces.intersection(_SHARED_AND_LOCAL_MEMORY))


def _may_write(module: ir.Module, call: ir.Call) -> bool:
    """Return whether the call may write memory.

    A callee with a body gives False, because that body is judged separately.
    """
    callee = module.functions.get(call.callee_name)
    if callee and (callee.blocks or callee.name in _STOPPING or callee.name.startswith(_HARMLESS)):
        return False
    memory = call.attributes.get("memory") or (callee and callee.attributes.get("memory"))
    return not memory or "write" in str(memory)
