"""Maps a module's targets to the targets that Triton compiles for, each of which serves fewer GPUs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gpu_build_backend.backends.amd import targets as amd
from gpu_build_backend.backends.nvidia import targets as nvidia
from gpu_build_backend.model.target import Target

_OLDEST_SM = 80
_FIRST_SM_WITH_FP8 = 89
_FIRST_SM_WITH_OWN_CODE = 90  # from here on, Triton's code runs on exactly one chip
_LATER_IN_FAMILY = {100: (103,), 120: (121,)}
_AMD_CHIPS = re.compile(r"gfx(906|908|90a|942|950|1[12]\d\d)")


def for_nvidia(target: Target, has_fp8: bool) -> Iterator[Target]:
    number = nvidia.sm_number(target)
    if nvidia.is_ptx(target):
        suffix = "a" if number >= _FIRST_SM_WITH_OWN_CODE else ""
        yield nvidia.named(f"compute_{max(number, _OLDEST_SM)}{suffix}")
    elif number >= _FIRST_SM_WITH_OWN_CODE:
        later = () if target.name.endswith("a") else _LATER_IN_FAMILY.get(number, ())
        yield from (nvidia.named(f"sm_{each}a") for each in (number, *later))
    elif number >= _OLDEST_SM:
        yield target
        if has_fp8 and nvidia.serves((target,), nvidia.named(f"sm_{_FIRST_SM_WITH_FP8}")):
            yield nvidia.named(f"sm_{_FIRST_SM_WITH_FP8}")


def for_amd(target: Target, has_fp8: bool) -> Iterator[Target]:
    """Return a target for each chip of `target` that Triton supports.

    Triton knows no generic target, and its images run with any setting of a chip's features.
    """
    return (amd.target_of(chip) for chip in amd.chips_of(target) if _AMD_CHIPS.fullmatch(chip))


BY_VENDOR = {nvidia.VENDOR: for_nvidia, amd.VENDOR: for_amd}
