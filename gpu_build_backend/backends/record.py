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
    """The data and functions that a back end provides. Each function gets only its own targets."""

    name: str  # the same as its driver's in the shim
    is_gpu: bool = True  # if false, `native`, `jit` and the C header ignore this vendor

    # The spelling of targets.
    group: Targets  # what its name stands for in a list of targets
    parse: Callable[[str], Targets]  # returns no targets for a word of another vendor
    spellings: tuple[str, ...]  # to suggest for an unknown word
    respell: Callable[[str], str] = _same_word  # an unknown word, made more like those spellings
    examples: tuple[str, ...]  # for the message about an unknown word
    sort_key: Callable[[Target], tuple[int | str, ...]]

    # Targets and devices. A device is known by its arch, as its driver reports it.
    target_of: Callable[[str], Target]  # the target for exactly this arch
    archs_of: Callable[[Target], list[str]]  # the archs that a user means by this target
    chips_of: Callable[[Target], list[str]]  # the names by which the C header picks an image
    # Whether a source of a module with these targets may be narrowed to that one target.
    serves: Callable[[Targets, Target], bool]
    well_known: Mapping[str, str]  # a product's name to its arch
    # The most shared memory that a block may have on an arch. Each GPU vendor must provide it.
    max_shared: Callable[[str], int] = lambda arch: 0

    # Planning.
    configure: Callable[[Options], Options] = _same_options  # adds what the machine decides
    # The images that a source gets for these targets. The flag is set if it has its own `targets`.
    images_for: Callable[[Targets, Options, bool], Targets] = _all_targets
    check: Callable[[Targets, Options], None] = _no_check  # refuses what cannot be compiled

    # Its compilers and their output.
    packages: tuple[Package, ...]
    installed: Mapping[str, Callable[[], Path]]  # what toolchain = "system" looks for, by title
    present_toolchain: Callable[[Target], dict[str, str]]  # the keys that pick what is installed
    image_kinds: tuple[ImageKind, ...]
