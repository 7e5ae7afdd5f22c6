"""Tells templates/cpu/steps.cpp how far a thread has come at each volatile access and __activemask.

A place is the number of a line in its function. Those are in the source's order, so what follows a
branch or a loop has a later place than what is in it.
"""

from __future__ import annotations

import re

from gpu_build_backend.languages.llvm_ir.cpu.module_text import Function, Module, split_commas
from gpu_build_backend.languages.llvm_ir.llvm import NAME

_STEP = "gpu_build_step"
_VOLATILE = re.compile(rf"(?:= load|  store) volatile .*, ptr (?:(%{NAME})|.*), align ")
_ACTIVE_MASK = "@gpu_build_active_mask("
_LOCAL = re.compile(rf"  (%{NAME}) = alloca ")
_CALL = re.compile(rf"\bcall [^@\n]*?([@%]{NAME})\(")
_LABEL = re.compile(rf"({NAME}):")
_TARGET = re.compile(rf"\blabel %({NAME})")


def add(module: Module) -> None:
    module.declare(f"void @{_STEP}(i32)")
    module.declare("void @gpu_build_note_read(ptr)")
    module.declare("void @gpu_build_note_write()")
    module.declare("void @gpu_build_enter(i32)")
    module.declare("void @gpu_build_leave()")
    accesses = {name: _taken_in_step(function) for name, function in module.functions.items()}
    direct = {name for name, places in accesses.items() if places}
    if not direct:
        return
    stepping = {name for name in module.functions if direct & module.reached_from(name)}
    for name in stepping:
        _add_to(module.functions[name], accesses[name], stepping)
    module.forget_mentions()


def _add_to(function: Function, accesses: set[int], stepping: set[str]) -> None:
    calls = {place for place, line in enumerate(function.lines) if _may_step(line, stepping)}
    loops = _loops(function, accesses | calls)
    lines = []
    for place, line in enumerate(function.lines):
        # Each round counts as the loop's end, or a lane that starts it would seem to be behind.
        if place in loops:
            lines.append(f"  call void @{_STEP}(i32 {loops[place]})")
        if place in accesses:
            lines.append(f"  call void @{_STEP}(i32 {place})")
            lines += _note_of(line)
        if place in calls:
            lines.append(f"  call void @gpu_build_enter(i32 {place})")
        lines.append(line)
        if place in calls:
            lines.append("  call void @gpu_build_leave()")
    function.lines = lines


def _taken_in_step(function: Function) -> set[int]:
    """The places whose results depend on which lanes are there together."""
    local = {match[1] for match in map(_LOCAL.match, function.lines) if match}
    found = set()
    for place, line in enumerate(function.lines):
        volatile = _VOLATILE.search(line)
        if (volatile and volatile[1] not in local) or _ACTIVE_MASK in line:
            found.add(place)
    return found


def _note_of(access: str) -> list[str]:
    if access.startswith("  store "):
        return ["  call void @gpu_build_note_write()"]
    if " = load " in access:
        return [f"  call void @gpu_build_note_read({split_commas(access)[1]})"]
    return []


def _may_step(line: str, stepping: set[str]) -> bool:
    call = _CALL.search(line)
    return bool(call and (call[1].startswith("%") or call[1][1:] in stepping))


def _loops(function: Function, stepping: set[int]) -> dict[int, int]:
    """Of each loop that takes steps: the place where a round starts, and that of its last jump back."""
    starts: dict[str, int] = {}  # of each block, after its phis
    ends: dict[int, int] = {}
    block = ""
    for place, line in enumerate(function.lines):
        if label := _LABEL.match(line):
            block = label[1]
        if label or " = phi " in line:
            starts[block] = place + 1
        for target in starts.keys() & _TARGET.findall(line):
            ends[starts[target]] = place
    return {
        start: end for start, end in ends.items() if any(start <= each < end for each in stepping)
    }
