"""Finds where a PyTorch tensor keeps its dispatch keys.

is_neg() and is_conj() each read one of these bits, and cost more than all other checks together. A
tensor with exactly the keys of a checked one gives the same results, so a fast path calls those
methods only for other tensors.
"""

import ctypes
import sys
from typing import Any, NamedTuple

from . import memory_from

# A wheel's shim never changes, so it reads the memory only of releases that it was tested with.
TESTED_RELEASES = ("2.11.0",)
# Where to look: in the Python object for its TensorImpl, and in the TensorImpl for the keys.
IMPL_OFFSETS = (16, 24)
KEYS_OFFSETS = range(8, 208, 8)
# The probes whose answers follow from the keys.
ANSWERED = ("is_cuda", "is_nested", "is_neg()", "is_conj()")


class Keys(NamedTuple):
    impl_offset: int
    offset: int
    value: int


UNKNOWN = Keys(0, 0, 0)


def find(tensor: Any) -> Keys:
    torch: Any = sys.modules.get("torch")
    release = str(getattr(torch, "__version__", "")).partition("+")[0]
    if release not in TESTED_RELEASES or not isinstance(tensor, torch.Tensor):
        return UNKNOWN
    try:
        plain = _locate(torch, tensor)
        negated = _locate(torch, torch._neg_view(tensor))
    except (StopIteration, RuntimeError):
        return UNKNOWN
    same_place = (plain.impl_offset, plain.offset) == (negated.impl_offset, negated.offset)
    return plain if same_place and plain.value != negated.value else UNKNOWN


def words_from(offset: int) -> memoryview:
    """Return a view whose item `address >> 3` is the word at `address + offset`."""
    return memory_from(offset).cast("Q")


def _locate(torch: Any, tensor: Any) -> Keys:
    value = torch._C._dispatch_keys(tensor).raw_repr()
    impl_offset = next(at for at in IMPL_OFFSETS if _word(id(tensor) + at) == tensor._cdata)
    offset = next(at for at in KEYS_OFFSETS if _word(tensor._cdata + at) == value)
    return Keys(impl_offset, offset, value)


def _word(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value
