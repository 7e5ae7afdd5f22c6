"""The tables of kernels/tables.cu."""

SETTINGS = """
kernels.window.variants = { T = ["float", "double", "__half"], WIDTH = [2, 3] }
kernels.window.lengths = { x = "n + WIDTH - 1", weights = "taps", out = "n" }
kernels.window.constants.taps = "WIDTH"
kernels.window.constants.shared = "Traits<T, WIDTH>::shared_bytes"
kernels.window.constants.is_small = "sizeof(T) < 4"
kernels.window.constants.share = "1.0 / WIDTH"

kernels.shift.variants = [
    { N = [-1, 1, 2, 3, 4, 5, 6, 7, 8, 9], HOW = ["Mode::add", "Mode::subtract"], TWICE = false },
    { N = [1, 2], HOW = "Mode::add", TWICE = [false, true] },
]

kernels.copy_one.variants.T = ["int", "double"]
kernels.size_of.variants.T = ["float", "float2", "uint8_t"]
kernels.untyped.variants.T = ["float", "int64_t"]

kernels.axpy.lengths = { x = "n", y = "min(n, grid.x * block.x)" }
kernels.axpy.constants = { arch = "__CUDA_ARCH__", most = "~0ull", least = "-5ll", mode = "Mode::subtract" }
kernels.gather.lengths = { x = "(n - 1) * max(stride, -stride) + 1", out = "grid.x * block.x" }
kernels.gather.strided = "x"
kernels.bump.lengths.x = "(rows - 1) * row_stride + (n - 1) * stride + 1"
kernels.bump.strided = "x"
kernels.bump_dense.lengths.x = "(n - 1 + 2 * padding) * stride + 1"
kernels.step.lengths = { p.in = "p.shape.rows * p.shape.columns", "p.out" = "p.shape.rows + p.pads[0]" }
kernels.step.strided = ["p.in"]
kernels.ping_pong.lengths = { p.turns = "p.sources[0].n" }
kernels.quads.lengths = { x = "count / divisor + -7 % 4" }
"""
