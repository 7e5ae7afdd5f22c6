"""How to launch each kernel of faults.cu, and what is wrong with it."""

from dataclasses import dataclass

from support.projects import KERNELS


@dataclass
class Fault:
    arguments: tuple  # an array is written as its dtype and its length
    words: str  # a pattern for the report
    grid: int = 1
    block: int = 32
    shared: int = 0
    may_hang_a_gpu: bool = False


def floats(length):
    return ("float32", length)


def ints(length):
    return ("int32", length)


FAULTS = {
    "write_past_the_end": Fault(
        (floats(40), floats(1), 40),
        r"a write of 4 bytes at byte 160 is outside parameter 'out' \(float\*\), which has 160 "
        r"bytes; in block \(1, 0, 0\), thread \(8, 0, 0\)",
        grid=2,
    ),
    "read_before_the_start": Fault((floats(32), floats(32)), "read .* byte -4 .* parameter 'in'"),
    "walk_past_the_end": Fault((floats(8), 8), "byte 32 is outside parameter 'out'", block=1),
    "overrun_through_a_struct": Fault(
        ({"count": 1, "values": floats(31)},), r"outside parameter 'job'.*thread \(31, 0, 0\)"
    ),
    "overrun_shared": Fault((ints(32),), "byte 128 is outside shared array 'first'"),
    "overrun_dynamic_shared": Fault((ints(32),), "'room', which has 64 bytes", shared=64),
    "overrun_variable": Fault((), "byte 32 is outside variable 'table'"),
    "overrun_constant": Fault((floats(32),), "byte 16 is outside variable 'weights'"),
    "overrun_local": Fault((ints(1), 4), "byte 16 is outside a local variable", block=1),
    "overrun_atomically": Fault((ints(4),), "an atomic access .* outside parameter 'out'"),
    "write_anywhere": Fault((None,), "address 0x0, where there is no memory"),
    "misaligned_vector": Fault((floats(1), floats(8)), "byte 4 of parameter 'in'.* multiple of 16"),
    "misaligned_word": Fault((("int8", 8),), "misaligned: its address must be a multiple of 4"),
    "misaligned_row": Fault((floats(32), floats(128)), "byte 36 of .* 'tile'.* multiple of 16"),
    "misaligned_shared_double": Fault((("float64", 32),), "byte 4 of .* 'halves'.* multiple of 8"),
    "misaligned_pair": Fault((("float16", 2),), "byte 2 of .* 'halves'.* multiple of 4"),
    "misaligned_local": Fault((floats(4), 1), "byte 4 of a local variable is misaligned", block=1),
    "read_too_early": Fault((ints(64),), "a race on .* 'values'.* write and the read", block=64),
    "write_too_early": Fault((ints(64),), "a race on .* shared array 'values'", block=64),
    "two_writers": Fault((ints(32),), r"a race .* 'winner'.* the write of thread \(0, 0, 0\)"),
    "unsynchronised_lanes": Fault((ints(32),), "a race on .* 'values'"),
    "syncwarp_across_warps": Fault((ints(64),), "a race on .* 'values'", block=64),
    "count_read_too_early": Fault((ints(64),), "a race .* atomic access and the read", block=64),
    "count_before_its_start": Fault((ints(64),), "a race .* atomic access and the write", block=64),
    "count_read_by_the_last_to_add": Fault((ints(64),), "a race .* read and the atomic", block=64),
    "read_past_an_atomic": Fault((ints(65),), "a race .* 'base'.* read and the write", block=64),
    "read_unwritten": Fault((ints(32),), r"byte 128 of .*'values', which no thread.*\(31, 0, 0\)"),
    "read_the_last_blocks": Fault((ints(32),), "'value', which no thread of the block", grid=8),
    "add_to_unwritten": Fault((ints(32),), "'count', which no thread of the block has written"),
    "lanes_at_two_barriers": Fault(
        (), r"can never complete: .* thread \(16, 0, 0\), .* the whole block", may_hang_a_gpu=True
    ),
    "lanes_with_two_masks": Fault((), "can never complete: .* another mask", may_hang_a_gpu=True),
    "lane_outside_its_mask": Fault((), "lacks the caller's lane 16", may_hang_a_gpu=True),
}


def line_of(name):
    """The line that has the kernel's name as its comment, if one has."""
    lines = (KERNELS / "faults.cu").read_text().splitlines()
    return next((n for n, line in enumerate(lines, 1) if line.endswith(f"// {name}")), None)


def launch(kernels, name):
    import numpy as np

    def make(argument):
        if isinstance(argument, dict):
            return {key: make(value) for key, value in argument.items()}
        if isinstance(argument, tuple):
            dtype, length = argument
            return kernels.gpu.to_device(np.zeros(length, dtype))
        return argument

    fault = FAULTS[name]
    arguments = [make(each) for each in fault.arguments]
    getattr(kernels, name).configure(fault.grid, fault.block, shared=fault.shared)(*arguments)
    kernels.gpu.synchronize()
