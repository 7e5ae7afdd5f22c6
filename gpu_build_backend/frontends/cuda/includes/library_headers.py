"""The forwarding headers for CUB, Thrust and libcu++ that a .cu source has on AMD and on the CPU."""

from __future__ import annotations

import re
from collections.abc import Mapping

_CUB = """
    cub config version util_allocator util_arch util_debug util_macro util_math util_namespace
    util_ptx util_type
    block/block_exchange block/block_load block/block_reduce block/block_scan block/block_store
    warp/warp_exchange warp/warp_load warp/warp_reduce warp/warp_scan warp/warp_store
    thread/thread_load thread/thread_operators thread/thread_reduce thread/thread_scan
    thread/thread_store
""".split()
_CUB += [
    f"iterator/{name}_input_iterator"
    for name in "arg_index cache_modified constant counting transform".split()
]
_CUB += [
    f"device/device_{name}"
    for name in """
        adjacent_difference copy for histogram memcpy merge merge_sort partition radix_sort reduce
        run_length_encode scan segmented_radix_sort segmented_reduce segmented_sort select transform
    """.split()
]

# Each of these is in include/cuda/libcu, because libcu++ has more than the standard header.
_EXTENDED = """
    array atomic bit cmath complex concepts expected functional inplace_vector mdspan memory numeric
    source_location span type_traits utility
"""
_STANDARD = """
    bitset cassert cfloat chrono climits cstddef cstdint cstdlib ctime initializer_list iterator
    limits optional ranges ratio tuple variant version
"""
# The header of ours that comes with a standard one, where it needs more than the namespace cuda::std.
_BROUGHT = {"iterator": "array", "optional": "utility", "tuple": "utility", "variant": "utility"}
_OTHER_NAMES = {"ccomplex": "complex", "latch": "waiting", "semaphore": "waiting"}
_ALSO_IN_CUDA = ("atomic", "cmath", "functional", "latch", "semaphore", "type_traits", "version")

_USES_LIBCUXX = re.compile(rb'[<"]cuda/(?:std/\w+|functional)[>"]|\bcuda::std::')


def forwards() -> dict[str, str]:
    """Return the text of each forwarding header, by the name under which sources include it."""
    files = {f"cub/{name}.cuh": _include("cuda/cub/all.h") for name in _CUB}
    files["cub/cub.cuh"] += _include("cuda/std/functional", "cuda/std/cmath")
    files["thrust/complex.h"] = _include("cuda/complex_numbers/thrust.h")
    for name in _EXTENDED.split():
        files[f"cuda/std/{name}"] = _include(f"cuda/libcu/{name}.h")
    for name in _STANDARD.split():
        brought = _BROUGHT.get(name, "type_traits")
        files[f"cuda/std/{name}"] = _include(name, f"cuda/libcu/{brought}.h")
    for name, ours in _OTHER_NAMES.items():
        files[f"cuda/std/{name}"] = _include(f"cuda/libcu/{ours}.h")
    for name in _ALSO_IN_CUDA:
        files[f"cuda/{name}"] = files[f"cuda/std/{name}"]
    return files


def before_prelude_flags(files: Mapping[str, bytes]) -> list[str]:
    """Return the flags that pre-include cuda/libcu/on_device.h, if the job uses libcu++.

    Other jobs do not get that header, since they may have device overloads of their own in std.
    """
    if any(_USES_LIBCUXX.search(text) for text in files.values()):
        return ["-include", "cuda/libcu/on_device.h"]
    return []


def _include(*names: str) -> str:
    return "".join(f"#include <{name}>\n" for name in names)
