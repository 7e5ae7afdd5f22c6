"""Lets the lanes of a warp reconverge at each volatile access and at __activemask.

Each of those reports its place to the runtime's steps.cpp, where the lanes that are furthest behind
go first. Places are numbered along the control-flow graph, so that what follows a branch or a loop
has a later place than all that is inside it.
"""

from __future__ import annotations

from gpu_build_backend import ir
from gpu_build_backend.ir import types

_STEP = "gpu_build_step"


def reconverge_lanes(module: ir.Module, is_in_source_order: bool = False) -> None:
    """Add the reports. `is_in_source_order` says that the blocks follow the source's statements."""
    points = {function.name: _points_in(function) for function in module.definitions()}
    direct = [name for name, own in points.items() if own]
    if not direct:
        return
    reconverging = ir.References(module).reaching(*direct)
    for function in module.definitions():
        if function.name in reconverging:
            order = _order(function, is_in_source_order)
            _report_places(module, function, order, points[function.name], reconverging)


def _order(function: ir.Function, is_in_source_order: bool) -> list[ir.Block]:
    """Return the reachable basic blocks, so that only a loop's back edge leads to an earlier one.

    The graph cannot tell the code before a `break` from the code after its loop. The source can, so
    its order is kept unless a `goto` makes it contradict the graph.
    """
    graph = ir.Graph(function)
    blocks = {block.name: block for block in function.blocks if block.name in graph.successors}
    if is_in_source_order and _only_loops_lead_back(graph, list(blocks)):
        return list(blocks.values())
    return [blocks[name] for name in graph.program_order()]


def _only_loops_lead_back(graph: ir.Graph, order: list[str]) -> bool:
    places = {name: place for place, name in enumerate(order)}
    return all(
        places[target] > places[name] or graph.dominates(target, name)
        for name in order
        for target in graph.successors[name]
    )


def _points_in(function: ir.Function) -> set[ir.Instruction]:
    """Return the reconvergence points: instructions whose results depend on which lanes are there."""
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
    module: ir.Module,
    function: ir.Function,
    order: list[ir.Block],
    points: set[ir.Instruction],
    reconverging: set[str],
) -> None:
    calls = {each for each in function.instructions() if _may_call(each, reconverging)}
    ordered = [instruction for block in order for instruction in block.instructions]
    places = {instruction: place for place, instruction in enumerate(ordered)}
    loop_ends = _loop_ends(order, places, points | calls)
    builder = ir.Builder(module, function)

    def report(callee: str, place: int) -> None:
        builder.call(callee, types.VOID, ir.constant(types.I32, place))

    for instruction in builder.walk():
        if instruction not in places:
            continue  # nothing reaches its basic block
        # Each iteration first reports the place of the loop's end. Otherwise a lane that starts the
        # next iteration would seem to be behind those that are still in the last one.
        if builder.block.name in loop_ends and not isinstance(instruction, ir.Phi):
            report(_STEP, loop_ends.pop(builder.block.name))
        if instruction in points:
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


def _note_progress(builder: ir.Builder, point: ir.Instruction) -> None:
    """Report a volatile read or write, by which the runtime tells a polling lane from a working one."""
    if point.opcode == "store":
        builder.call("gpu_build_note_write", types.VOID)
    elif point.opcode == "load":
        builder.call("gpu_build_note_read", types.VOID, point.operands[0])


def _loop_ends(
    order: list[ir.Block], places: dict[ir.Instruction, int], points: set[ir.Instruction]
) -> dict[str, int]:
    """Return the place of each loop's last back edge, by the loop's first basic block.

    Only the loops that have one of `points` in them are listed.
    """
    points_before: dict[str, int] = {}  # of each block so far
    count = 0
    ends = {}
    for block in order:
        points_before[block.name] = count
        count += sum(instruction in points for instruction in block.instructions)
        for target in block.successors:
            if points_before.get(target, count) < count:
                ends[target] = places[block.instructions[-1]]
    return ends
