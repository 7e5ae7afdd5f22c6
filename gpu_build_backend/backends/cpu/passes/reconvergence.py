"""Lets the lanes of a warp reconverge at each volatile access and at __activemask.

Each of those reports its place to the runtime's steps.cpp, where the lanes that are furthest behind
go first. Places are numbered along the control-flow graph, so that what follows a branch or a loop
has a later place than all that is inside it.
"""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types

_STEP = "gpu_build_step"


def keep_lanes_in_step(module: ir.Module) -> None:
    steps = {function.name: _steps_in(function) for function in module.definitions()}
    direct = [name for name, own in steps.items() if own]
    if not direct:
        return
    stepping = ir.References(module).reaching(*direct)
    for function in module.definitions():
        if function.name in stepping:
            _report_places(module, function, steps[function.name], stepping)


def _steps_in(function: ir.Function) -> set[ir.Instruction]:
    """Return the instructions whose results depend on which lanes are there together."""
    own_variables = {each.result for each in function.instructions() if isinstance(each, ir.Alloca)}
    found: set[ir.Instruction] = set()
    for instruction in function.instructions():
        if isinstance(instruction, ir.MemoryAccess):
            is_plain_volatile = instruction.is_volatile and not instruction.orderings
            if is_plain_volatile and instruction.pointer not in own_variables:
                found.add(instruction)
        elif ir.calls(instruction, "gpu_build_active_mask"):
            found.add(instruction)
    return found


def _report_places(
    module: ir.Module, function: ir.Function, steps: set[ir.Instruction], stepping: set[str]
) -> None:
    calls = {each for each in function.instructions() if _may_call(each, stepping)}
    blocks = {block.name: block for block in function.blocks}
    graph = ir.Graph(function)
    order = [blocks[name] for name in graph.program_order()]
    ordered = [instruction for block in order for instruction in block.instructions]
    places = {instruction: place for place, instruction in enumerate(ordered)}
    loop_ends = _loop_ends(order, places, steps | calls)
    builder = ir.Builder(module, function)

    def report(callee: str, place: int) -> None:
        builder.call(callee, types.VOID, ir.constant(types.I32, place))

    for instruction in builder.walk():
        if instruction not in places:
            continue  # nothing reaches its basic block
        # Each round counts as the loop's end, or a lane that starts it would seem to be behind.
        if builder.block.name in loop_ends and not isinstance(instruction, ir.Phi):
            report(_STEP, loop_ends.pop(builder.block.name))
        if instruction in steps:
            report(_STEP, places[instruction])
            _note_progress(builder, instruction)
        elif instruction in calls:
            report("gpu_build_enter", places[instruction])
            builder.keep()
            builder.call("gpu_build_leave", types.VOID)


def _may_call(instruction: ir.Instruction, functions: set[str]) -> bool:
    if not isinstance(instruction, ir.Call):
        return False
    return isinstance(instruction.callee, ir.Local) or instruction.callee_name in functions


def _note_progress(builder: ir.Builder, step: ir.Instruction) -> None:
    """With these the runtime tells a lane that polls from one that works."""
    if step.opcode == "store":
        builder.call("gpu_build_note_write", types.VOID)
    elif step.opcode == "load":
        builder.call("gpu_build_note_read", types.VOID, step.operands[0])


def _loop_ends(
    order: list[ir.Block], places: dict[ir.Instruction, int], steps: set[ir.Instruction]
) -> dict[str, int]:
    """Return the place of the last jump back to each block that starts a cycle with steps in it."""
    steps_before: dict[str, int] = {}  # of each block so far
    count = 0
    ends = {}
    for block in order:
        steps_before[block.name] = count
        count += sum(instruction in steps for instruction in block.instructions)
        for target in block.successors:
            if steps_before.get(target, count) < count:
                ends[target] = places[block.instructions[-1]]
    return ends
