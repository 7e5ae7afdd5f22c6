"""Finds a Rust source's dependencies: its modules, other files and environment variables."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from gpu_build_backend.frontends import variables
from gpu_build_backend.frontends.files import Dependencies, File, ProjectFiles, as_source_text
from gpu_build_backend.frontends.rust import macros
from gpu_build_backend.model.options import Options

SUFFIX = ".rs"


def dependencies(files: ProjectFiles, source: str, options: Options) -> Dependencies:
    code = {source}  # the names of the files that are Rust, whatever their suffix
    seen: list[macros.Wants] = []

    def named_by(file: File, text: bytes) -> Iterator[File]:
        if file.name not in code and not file.name.endswith(SUFFIX):
            return
        wants = macros.read(text)
        seen.append(wants)
        for found in _present(file, [*wants.code_files, *_module_files(file, wants)]):
            code.add(found.name)
            yield found
        yield from _present(file, wants.data_files)

    found = files.follow([files.file(source)], clean, named_by, Dependencies())
    found.files |= variables.as_files(_variables(seen))
    found.has_guessed_variables = any(name in os.environ for name in _guessed_variables(seen))
    return found


def _module_files(file: File, wants: macros.Wants) -> Iterator[str]:
    """Yield the paths that may hold the modules which the file declares.

    Each folder on such a path must be named after a module, or in a #[path] attribute.
    """
    folders = {file.path.stem, *(part for word in wants.words for part in word.split("/"))}
    for module in wants.modules:
        for pattern in (f"**/{module}.rs", f"**/{module}/mod.rs"):
            for match in glob.glob(pattern, root_dir=file.path.parent, recursive=True):
                if folders.issuperset(match.split("/")[:-1]):
                    yield match


def _present(beside: File, written: list[str]) -> Iterator[File]:
    for each in written:
        path = beside.path.parent / each
        if os.path.isfile(path):
            yield File(os.path.normpath(Path(beside.name).parent / each), path)


def _variables(seen: list[macros.Wants]) -> set[str]:
    names = {name for wants in seen for name in wants.variables}
    if any(wants.computes_variables for wants in seen):
        # Such a macro is given the name as a string or as a word, somewhere in the crate.
        names |= {word for wants in seen for word in wants.words if word.isidentifier()}
    return names


def _guessed_variables(seen: list[macros.Wants]) -> set[str]:
    """Return the variables that rustc may never read."""
    if any("cfg" in wants.words for wants in seen):
        return _variables(seen)
    return _variables(seen).difference(*(wants.variables for wants in seen))


def clean(data: bytes, name: str) -> bytes:
    """Return a Rust file as UTF-8, the only encoding that rustc takes. Included data stays as it is."""
    if not name.endswith(SUFFIX):
        return data
    text = as_source_text(data, name)
    try:
        text.decode()
    except UnicodeDecodeError:
        return text.decode("latin-1").encode()
    return text
