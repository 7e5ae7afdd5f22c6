"""Host time of each kind of launch, beside the plain one: python benchmarks/unusual_launches.py FOLDER.

Some kinds need more of the driver, or an export. Those calls are timed alone, in C where they are
the driver's, and taken off before the ratio.
"""

import ctypes
import time
import timeit
from functools import partial

import common
import cupy
import torch
from prepare import FIELDS

N = 256
DRIVER_CALLS = """
typedef int (*Call)();
typedef struct { unsigned id, pad, value[16]; } Attribute;
typedef struct { unsigned grid[3], block[3], shared; void* stream; Attribute* attributes; unsigned count; } Config;

int loop(Call* driver, void* function, int n, void* x, void* y, int attribute, void* stream, int waits, int count) {
    const Call launch = driver[0], record = driver[1], wait_for = driver[2], synchronize = driver[3], create = driver[4];
    static void* event;
    int failed = event ? 0 : create(&event, 2);
    float a = 1;
    void* params[] = {&n, &a, &x, &y};
    Attribute wanted = {attribute, 0, {1, 1, 1}};
    Config config = {{1, 1, 1}, {256, 1, 1}, 0, stream, &wanted, attribute != 0};
    while (count--) {
        if (stream) failed |= record(event, (void*)0) | wait_for(stream, event, 0);
        failed |= launch(&config, function, params, (void*)0);
        if (stream) failed |= record(event, stream) | wait_for((void*)0, event, 0);
        if (waits) failed |= synchronize(stream);
    }
    return failed;
}
"""
SYMBOLS = "cuLaunchKernelEx cuEventRecord cuStreamWaitEvent cuStreamSynchronize cuEventCreate"
COOPERATIVE, CLUSTER, OVERLAP = 2, 4, 6  # CUDA's attributes of a launch
PLAIN = "k.saxpy[g, b](n, a, x, y)"
# Each kind's statement, and the rows that time what it needs beyond a plain launch.
KINDS = {
    "device=": ("k.saxpy.configure(g, b, device=0)(n, a, x, y)", []),
    "another stream": ("k.saxpy.configure(g, b, stream=side)(n, a, x, y)", ["C, ordered"]),
    "cluster": ("k.saxpy.configure(g, b, cluster=1)(n, a, x, y)", ["C, cluster"]),
    "cooperative": ("k.saxpy.configure(g, b, cooperative=True)(n, a, x, y)", ["C, cooperative"]),
    "overlap": ("k.saxpy.configure(g, b, overlap=True)(n, a, x, y)", ["C, overlap"]),
    "a struct with a pointer": ("k.in_struct[g, b]((n, a, x), y)", []),
    "an overloaded name": ("k.overloaded[g, b](n, a, x, y)", []),
    "a family's call": ("k.family[g, b](n, a, x, y, STEP=1)", []),
    "DLPack": ("k.saxpy[g, b](n, a, exported, y)", ["C, waited for", "an export"]),
    "two frameworks": ("k.saxpy[g, b](n, a, x, cy)", []),
    "a struct of 30 fields": ("big.x = x; big.y = y; k.in_big_struct[g, b](big)", []),
    "the same as a dict": ("named['x'] = x; named['y'] = y; k.in_big_struct[g, b](named)", []),
    "declared lengths": ("k.with_lengths[g, b](n, a, x, y)", []),
}


class OnlyDLPack:
    def __init__(self, array: object) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def in_c(function: int, x: torch.Tensor, y: torch.Tensor, side: torch.cuda.Stream) -> dict:
    pointer = ctypes.c_void_p
    library = ctypes.CDLL("libcuda.so.1")
    calls = [ctypes.cast(library[symbol], pointer) for symbol in SYMBOLS.split()]
    loop = common.compile_c(DRIVER_CALLS).loop
    fixed = ((pointer * len(calls))(*calls), pointer(function), N)
    fixed += (pointer(x.data_ptr()), pointer(y.data_ptr()))

    def timer(count: int, attribute: int = 0, stream: int = 0, waits: bool = False) -> float:
        start = time.perf_counter()
        assert not loop(*fixed, attribute, pointer(stream), waits, count)
        return time.perf_counter() - start

    return {
        "C": timer,
        "C, ordered": partial(timer, stream=side.cuda_stream),
        "C, cluster": partial(timer, attribute=CLUSTER),
        "C, cooperative": partial(timer, attribute=COOPERATIVE),
        "C, overlap": partial(timer, attribute=OVERLAP),
        "C, waited for": partial(timer, waits=True),
    }


def main() -> None:
    common.install_wheels()
    x, y = torch.ones(N, device="cuda"), torch.zeros(N, device="cuda")
    side = torch.cuda.Stream()
    shared = {"x": x, "y": y, "cy": cupy.asarray(y), "exported": OnlyDLPack(cupy.asarray(x))}
    shared |= {"g": 1, "b": 256, "n": N, "a": 1.0, "side": side}
    timers = in_c(common.fresh("bench_kinds").saxpy.handle(), x, y, side)
    fields = {"n": N, "a": 1.0, **dict.fromkeys(FIELDS, 1)}
    for kind, (statement, _) in {"plain": (PLAIN, []), **KINDS}.items():
        k = common.fresh("bench_kinds")
        scope = shared | {"k": k, "big": k.in_big_struct.params[0].new(**fields), "named": fields}
        timers[kind] = timeit.Timer(statement, globals=scope).timeit
    common.check_sums(timers, y)
    export = "exported.__dlpack_device__(); exported.__dlpack__(stream=1, max_version=(1, 1))"
    timers["an export"] = timeit.Timer(export, globals=shared).timeit
    median = common.in_turns(timers, torch.cuda.synchronize, baseline="C")
    for kind, (_, needs) in KINDS.items():
        extra = [median[row] - (median["C"] if row.startswith("C") else 0) for row in needs]
        own = median[kind] - max(sum(extra), 0)
        limit = 1.1 if kind == "declared lengths" else 1.5
        common.goal(f"{kind} / plain", own / median["plain"], limit)
    common.goal(
        "dict / struct", median["the same as a dict"] / median["a struct of 30 fields"], 1.5
    )


if __name__ == "__main__":
    main()
