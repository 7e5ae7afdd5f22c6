"""What the rest of the backend knows of a vendor."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from gpu_build_backend.binary.elf import ElfKind
from gpu_build_backend.engine.packages import Package
from gpu_build_backend.model.binary import Binary
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.target import Target

Targets = tuple[Target, ...]


@dataclass(frozen=True)
class ImageKind:
    name: str  # as the manifest has it
    suffix: str
    read: Callable[[bytes, str], Binary]  # from the image, and its name for messages
    elf: ElfKind | None = None  # an ELF image is finished, and may also be given as a source
    # Whether the target in the manifest fits the one that `read` finds.
    target_agrees: Callable[[str, str], bool] = operator.eq


def _all_targets(targets: Targets, options: Options, named: bool) -> Targets:
    return targets


def _no_check(targets: Targets, options: Options) -> None:
    pass


def _same_options(options: Options) -> Options:
    return options


def _same_word(word: str) -> str:
    return word


@dataclass(frozen=True, kw_only=True)
class Vendor:
    """Its functions get only its own targets."""

    name: str  # the same as its driver's in the shim
    is_gpu: bool = True  # else `native`, `jit` and the C header pass it over

    # The spelling of targets.
    group: Targets  # what its name stands for in a list of targets
    parse: Callable[[str], Targets]  # gives none for a word that is not this vendor's
    spellings: tuple[str, ...]  # to suggest for an unknown word
    respell: Callable[[str], str] = _same_word  # an unknown word, made more like those spellings
    examples: tuple[str, ...]  # for the message about an unknown word
    sort_key: Callable[[Target], tuple[int | str, ...]]

    # Targets and devices. A device is known by its arch, as its driver reports it.
    target_of: Callable[[str], Target]  # the target for exactly this arch
    archs_of: Callable[[Target], list[str]]  # those that a user means by naming this target
    chips_of: Callable[[Target], list[str]]  # those that the C header matches an image by
    serves: Callable[[Targets, Target], bool]  # whether a source may be narrowed from those to this
    well_known: Mapping[str, str]  # a product's name to its arch
    # The most shared memory that a block may have on an arch. A GPU's vendor gives it.
    max_shared: Callable[[str], int] = lambda arch: 0

    # Planning.
    configure: Callable[[Options], Options] = _same_options  # adds what the machine decides
    # The images that a source gets for these targets. The flag says that it named some itself.
    images_for: Callable[[Targets, Options, bool], Targets] = _all_targets
    check: Callable[[Targets, Options], None] = _no_check  # refuses what cannot be compiled

    # Its compilers and their output.
    packages: tuple[Package, ...]
    installed: Mapping[str, Callable[[], Path]]  # what toolchain = "system" looks for, by title
    present_toolchain: Callable[[Target], dict[str, str]]  # the keys that pick what is installed
    image_kinds: tuple[ImageKind, ...]
