"""Chooses the NVIDIA GPU whose __CUDA_ARCH__ a .cu source sees on AMD and on the CPU."""

from __future__ import annotations

import msgspec

from gpu_build_backend.backends.nvidia import targets
from gpu_build_backend.backends.record import Targets
from gpu_build_backend.model.options import Options

_WITHOUT_NVIDIA = 75
# Branches for later GPUs mostly use what only NVIDIA has, such as clusters.
_NEWEST_DEFAULT = 80


def choose(options: Options, declared: Targets, built: Targets) -> Options:
    """Return the options with `unbuilt_sms` set, and `assume_sm` too unless the user has set it.

    The declared targets decide, so that a build for the CPU alone tests the branches that ship.
    """
    numbers = _sm_numbers(declared) or _sm_numbers(built)
    oldest = min(numbers, default=_WITHOUT_NVIDIA)
    assumed = options.assume_sm or min(oldest, _NEWEST_DEFAULT)
    unbuilt = (numbers or _sm_numbers(targets.GROUP)) - _sm_numbers(built) - {assumed}
    return msgspec.structs.replace(options, assume_sm=assumed, unbuilt_sms=tuple(sorted(unbuilt)))


def _sm_numbers(among: Targets) -> set[int]:
    return {targets.sm_number(target) for target in among if target.vendor == targets.VENDOR}
