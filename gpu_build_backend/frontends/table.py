"""Lists the languages, and finds a source's language by its suffix."""

from __future__ import annotations

from gpu_build_backend.frontends.cuda.language import CPP
from gpu_build_backend.frontends.llvm.language import LLVM_IR
from gpu_build_backend.frontends.prebuilt import PREBUILT
from gpu_build_backend.frontends.ptx import PTX
from gpu_build_backend.frontends.record import FileType, Language
from gpu_build_backend.frontends.rust.language import RUST
from gpu_build_backend.frontends.triton.language import TRITON
from gpu_build_backend.model.errors import BuildError

LANGUAGES = (CPP, LLVM_IR, RUST, TRITON, PTX, PREBUILT)

SUFFIXES = tuple(each.suffix for language in LANGUAGES for each in language.file_types)
HEADER_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.header_suffixes)


def is_source(name: str, pattern: str) -> bool:
    """Return whether a file is a source, given the entry of `sources` that has matched it."""
    if not name.endswith(SUFFIXES):
        return False
    _, file_type = of_source(name)
    return not file_type.must_be_named or pattern.endswith(file_type.suffix)


def of_source(name: str) -> tuple[Language, FileType]:
    for language in LANGUAGES:
        for file_type in language.file_types:
            if name.endswith(file_type.suffix):
                return language, file_type
    raise no_source(name)


def no_source(name: str) -> BuildError:
    if name.endswith(SUFFIXES):
        suffix = of_source(name)[1].suffix
        return BuildError(f"{name} is a source only for a pattern that ends in {suffix}. Add one.")
    return BuildError(
        f"{name} is no kind of source. Sources end in {', '.join(SUFFIXES)}; "
        "headers are found without being listed."
    )
