"""Finds the sources to which a module's `instantiate`, kernel tables and `program` apply."""

from __future__ import annotations

import functools
import posixpath
import re
from collections.abc import Callable

from gpu_build_backend.engine.job import Instance
from gpu_build_backend.frontends.cuda.instances import variants
from gpu_build_backend.frontends.files import Dependencies, code_of
from gpu_build_backend.frontends.record import Requests
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.tables import Table

Finder = Callable[[bytes], set[bytes]]  # from a file's text to some of the names in it
_MAIN = re.compile(rb"\bint\s+(?:__device__\s+)?main\s*\([^;{]*\{")


class _Names:
    """An index of the sources that hold each name. It reads each file once for all names."""

    def __init__(self, source_dependencies: dict[str, Dependencies]) -> None:
        self._source_dependencies = source_dependencies
        self._tables: dict[tuple[Finder, bool], dict[bytes, list[str]]] = {}

    def homes(self, expression: str) -> list[str]:
        """Return the sources that best match the kernel which the expression names.

        A kernel's definition ranks above a mention, and a source's own text above its headers.
        """
        for find in (_kernels_in, _words_in):
            for own_text in (True, False):
                if homes := self._holding(expression, find, own_text):
                    return homes
        return []

    def defining(self, expression: str) -> list[str]:
        """Return the sources whose own text defines the kernel which the expression names."""
        return self._holding(expression, _kernels_in, own_text=True)

    def _holding(self, expression: str, find: Finder, own_text: bool) -> list[str]:
        without_cast = re.sub(r"^\s*\(.*\)", "", expression.split("<")[0])
        words = re.findall(r"\w+", without_cast)
        if (find, own_text) not in self._tables:
            self._tables[find, own_text] = self._table(find, own_text)
        return self._tables[find, own_text].get((words[-1] if words else expression).encode(), [])

    def _table(self, find: Finder, own_text: bool) -> dict[bytes, list[str]]:
        find = functools.cache(find)  # sources share headers
        table: dict[bytes, list[str]] = {}
        for source, dependencies in self._source_dependencies.items():
            texts = [
                text for file, text in dependencies.files.items() if (file == source) == own_text
            ]
            for word in set().union(*map(find, texts)):
                table.setdefault(word, []).append(source)
        return table


def _kernels_in(text: bytes) -> set[bytes]:
    if b"__global__" not in text:
        return set()
    heads = re.findall(rb"__global__[^;{}]*", code_of(text))
    return set(re.findall(rb"(?<![\w\x80-\xff])([\w\x80-\xff]+)\s*\(", b";".join(heads)))


def _words_in(text: bytes) -> set[bytes]:
    return set(re.findall(rb"[\w\x80-\xff]+", code_of(text)))


def prepare(
    module: str, options: Options, source_dependencies: dict[str, Dependencies]
) -> Requests:
    found = Requests()
    names = _Names(source_dependencies)
    for name, expression in options.instantiate.items():
        asker = f'instantiate has {name} = "{expression}"'
        sources = _first_of_each_kind(module, asker, names.homes(expression), source_dependencies)
        found.instances += [Instance(name, expression, source) for source in sources]
    for name, table in options.kernels.items():
        if table.signature is not None:
            continue  # the table is for a Triton kernel
        expression = variants.expression_of(name, table)
        if expression and name in options.instantiate:
            raise BuildError(f"both instantiate and kernels.{name} make {name}. Keep only one.")
        if not expression and not table.constants:
            continue
        variants.check_variables(name, table)
        for kernel, values in table.kernels(name).items():
            own = variants.substituted(expression, values) or options.instantiate.get(name, name)
            for source in _sources_of(module, name, table, own, names, source_dependencies):
                found.add(variants.requests(name, table, kernel, values, source))
    if options.program:
        _add_program_start(module, source_dependencies)
    return found


def _sources_of(
    module: str,
    name: str,
    table: Table,
    expression: str,
    names: _Names,
    source_dependencies: dict[str, Dependencies],
) -> list[str]:
    if not table.source:
        asker = f'kernels.{name} asks for "{expression}"'
        # Several may define it, each for its own targets.
        return names.defining(expression) or _first_of_each_kind(
            module, asker, names.homes(expression), source_dependencies
        )
    source = posixpath.normpath(table.source)
    if source not in source_dependencies:
        raise BuildError(
            f'kernels.{name} has source = "{table.source}", which is no .cu or .hip source of '
            f"module {module}. It has: {', '.join(source_dependencies) or 'none'}."
        )
    return [source]


def _first_of_each_kind(
    module: str, asker: str, homes: list[str], source_dependencies: dict[str, Dependencies]
) -> list[str]:
    """Return the first source of each suffix among `homes`, or else the module's only source.

    A .cu file and a .hip file may each serve their own vendor.
    """
    if not homes and len(source_dependencies) != 1:
        raise BuildError(
            f"{asker}, and no .cu or .hip source of module {module} defines such a kernel. "
            "Correct the name, or add its source."
        )
    first_by_suffix: dict[str, str] = {}
    for source in homes or source_dependencies:
        first_by_suffix.setdefault(source.rpartition(".")[2], source)
    return sorted(first_by_suffix.values())


def _add_program_start(module: str, source_dependencies: dict[str, Dependencies]) -> None:
    homes = [
        name
        for name, dependencies in source_dependencies.items()
        if any(_MAIN.search(code_of(text)) for text in dependencies.files.values())
    ]
    if not homes:
        raise BuildError(
            f"module {module} has program = true, and none of its sources defines "
            "__device__ int main(int argc, char** argv, char** envp)."
        )
    for name in homes:
        source_dependencies[name].files[name] += b"\nGPU_BUILD_PROGRAM_START\n"
