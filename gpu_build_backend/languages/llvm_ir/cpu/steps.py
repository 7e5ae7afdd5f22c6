"""Tells templates/cpu/steps.cpp how far a thread has come at each volatile access and __activemask.

A place is the number of a line in its function. Those are in the source's order, so what follows a
branch or a loop has a later place than what is in it.
"""

from __future__ import annotations

import re

from gpu_build_backend.languages.llvm_ir.cpu.module_text import Function, Module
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
    steps = {place: place for place in accesses} | _ends_of_rounds(function, accesses | calls)
    lines = []
    for place, line in enumerate(function.lines):
        if place in calls:
            lines.append(f"  call void @gpu_build_enter(i32 {place})")
        elif place in steps:
            lines.append(f"  call void @{_STEP}(i32 {steps[place]})")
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


def _may_step(line: str, stepping: set[str]) -> bool:
    call = _CALL.search(line)
    return bool(call and (call[1].startswith("%") or call[1][1:] in stepping))


def _ends_of_rounds(function: Function, stepping: set[int]) -> dict[int, int]:
    """Each jump back in a loop that takes steps, with the place of that loop's last one.

    Lanes wait there, or those that start the next round would seem to be behind.
    """
    labels: dict[str, int] = {}
    jumps: dict[int, list[int]] = {}  # by the place that they go back to
    jump = 0  # a switch has its targets on lines of their own
    for place, line in enumerate(function.lines):
        if label := _LABEL.match(line):
            labels[label[1]] = place
        elif line.startswith(("  br ", "  switch ")):
            jump = place
        for target in labels.keys() & _TARGET.findall(line):
            jumps.setdefault(labels[target], []).append(jump)
    found: dict[int, int] = {}
    for start, places in sorted(jumps.items()):
        if any(start < each < places[-1] for each in stepping):
            found |= dict.fromkeys(places, places[-1])
    return found
