"""Finds where a thread may wait for another. A kernel with no such place runs as a plain loop."""

from __future__ import annotations

import re

from gpu_build_backend.languages.llvm_ir.cpu import steps
from gpu_build_backend.languages.llvm_ir.cpu.module_text import Module

# The functions of templates/cpu/primitives.cpp in which other threads run.
PRIMITIVES = frozenset(
    f"gpu_build_{name}"
    for name in "sync_block sync_grid sync_warp exchange ballot active_mask step yield poll sleep "
    "exit_thread".split()
)
BARRIER = "gpu_build_sync_block"
_ATOMIC = re.compile(r"= (load atomic|atomicrmw|cmpxchg) ")


def take_turns(module: Module) -> None:
    """Lets other threads run before each access with which a thread may be polling."""
    module.declare("void @gpu_build_poll(i1 zeroext)")
    for function in module.functions.values():
        lines = []
        for line in function.lines:
            if _ATOMIC.search(line):
                is_arithmetic = " atomicrmw " in line and " xchg " not in line
                lines.append(f"  call void @gpu_build_poll(i1 zeroext {is_arithmetic:d})")
            lines.append(line)
        function.lines = lines
    steps.add(module)


def waits(module: Module, function: str) -> bool:
    return not PRIMITIVES.isdisjoint(module.reached_from(function))


def only_at_barriers(module: Module, function: str) -> bool:
    return PRIMITIVES.intersection(module.reached_from(function)) == {BARRIER}


def forget_restrict(module: Module) -> None:
    """Other threads write behind a __restrict__ pointer while this one waits."""
    for name, function in module.functions.items():
        restricted = any(" noalias" in each for each in function.parameters)
        if restricted and waits(module, name):
            function.parameters = [each.replace(" noalias", "") for each in function.parameters]
