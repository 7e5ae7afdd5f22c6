"""Reads flags as nvcc does, and gives each one spelling: --name, or --name=value with one value.

A word that is no option of nvcc or NVRTC stays as it is.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from gpu_build_backend.frontends.cuda.flags.nvcc_options import (
    ARCHITECTURES,
    BY_NAME,
    BY_SPELLING,
    For,
    Option,
    Takes,
)
from gpu_build_backend.frontends.files import ProjectFiles, as_source_text, check_name
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options

PREPENDED = "NVCC_PREPEND_FLAGS"
APPENDED = "NVCC_APPEND_FLAGS"
_PATHS = ("include-path", "system-include", "pre-include", "options-file")
_FOR_OTHER_PROGRAMS = ("compiler-options", "ptxas-options")
_FORWARDING = ("--forward-unknown-to-host-compiler", "--forward-unknown-opts")
_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"\\])*"|[^,])+')
_DEFINITION = re.compile(r"[A-Za-z_]\w*(=.*)?")
_HANDS_ON = ("-Xclang", "-Xpreprocessor", "-Xarch_device", "-mllvm")
_DEEPEST_FILE = 15
_ONLY_FOR_HOST_CODE = re.compile(
    r"-(W(?!p,).*|w|O.?|g.*|pthread|pipe|m(arch|tune)=.*|m64|f(no-)?(PIC|pic|PIE|pie|openmp"
    r"|visibility.*|stack-protector.*|strict-aliasing|omit-frame-pointer|exceptions|rtti|plt"
    r"|diagnostics-.*|function-sections|data-sections))"
)


def configure(files: ProjectFiles, options: Options) -> Options:
    """Return the options with every file of flags expanded, and nvcc's flags in their one spelling.

    `cuda_flags` also gains the flags of NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS.
    """
    reader = _Reader(files)
    flags = [
        *_of_variable(reader, PREPENDED),
        *reader.for_nvcc(options.cuda_flags),
        *_of_variable(reader, APPENDED),
    ]
    if any(flag in _FORWARDING for flag in flags):
        flags = [flag if parts(flag)[0] else f"--compiler-options={flag}" for flag in flags]
    return msgspec.structs.replace(
        options,
        cuda_flags=tuple(flags),
        hip_flags=tuple(reader.for_gcc(options.hip_flags)),
        ptxas_flags=tuple(reader.for_ptxas(options.ptxas_flags)),
    )


def parts(flag: str) -> tuple[str, str]:
    """Return the name and value of a flag in its one spelling, or ("", flag) for an unknown one."""
    name, _, value = flag.removeprefix("--").partition("=")
    return (name, value) if flag.startswith("--") and name in BY_NAME else ("", flag)


def values(flags: Iterable[str], name: str) -> list[str]:
    return [value for each, value in map(parts, flags) if each == name]


def macro_name(definition: str) -> str:
    return re.split(r"[(=]", definition)[0]


def standard(value: str) -> int:
    """Return the year in the value of -std."""
    if not re.fullmatch(r"c\+\+\d\d", value):
        raise refusal(f"--std={value}", 'Name a standard, such as std = "c++20".')
    return int(value[3:])


def is_only_for_host_code(host_flag: str) -> bool:
    return bool(_ONLY_FOR_HOST_CODE.fullmatch(host_flag))


def is_an_installation(folder: str) -> bool:
    """Return whether the folder has the C library's or a toolkit's headers, which must not hide ours."""
    return any(Path(folder, name).exists() for name in ("stdc-predef.h", "cuda_runtime.h"))


def unwrapped(flags: Iterable[str]) -> Iterator[str]:
    """Yield gcc's or clang's flags without the words that only hand the next one on to another stage."""
    for flag in flags:
        if flag.startswith("-Wp,"):
            yield from flag.split(",")[1:]
        elif flag not in _HANDS_ON:
            yield flag.removeprefix("-Xclang=")


def refusal(flag: str, hint: str) -> BuildError:
    places = ["cuda-flags", *(name for name in (PREPENDED, APPENDED) if os.environ.get(name))]
    name, _ = parts(flag)
    short = f" (-{BY_NAME[name].short})" if name and BY_NAME[name].short != name else ""
    return BuildError(f"{flag}{short} in {' or '.join(places)} cannot be used. {hint}")


def unknown(flag: str) -> BuildError:
    return refusal(
        flag,
        "Neither nvcc nor NVRTC has it. A flag of ptxas belongs in ptxas-flags, and one of the "
        "host compiler after -Xcompiler.",
    )


class _Reader:
    def __init__(self, files: ProjectFiles, depth: int = 0) -> None:
        self.files = files
        self.depth = depth

    def for_nvcc(self, flags: Iterable[str]) -> Iterator[str]:
        words = iter(flags)
        for word in words:
            option, value = _recognise(word)
            if word.startswith("@"):
                yield from self._deeper().for_nvcc(self._words_in(word[1:]))
            elif option is None:
                yield word
            elif option.takes is Takes.NOTHING:
                yield f"--{option.name}"
            else:
                yield from self._with_value(option, _next(words, word) if value is None else value)

    def for_gcc(self, flags: Iterable[str]) -> Iterator[str]:
        for flag in flags:
            if flag.startswith("@"):
                yield from self._deeper().for_gcc(self._words_in(flag[1:]))
            elif flag.startswith("-Wp,") and ",@" in flag:
                for word in self.for_gcc(flag.split(",")[1:]):
                    yield from ("-Xpreprocessor", word)
            else:
                yield flag

    def for_ptxas(self, flags: Iterable[str]) -> Iterator[str]:
        words = iter(flags)
        for word in words:
            name, _, value = word.partition("=")
            if name not in ("--options-file", "-optf"):
                yield word
                continue
            for path in self._paths(value or _next(words, word)):
                yield from self._deeper().for_ptxas(self._words_in(path))

    def _with_value(self, option: Option, value: str) -> Iterator[str]:
        if option.name == "options-file":
            for path in self._paths(value):
                yield from self._deeper().for_nvcc(self._words_in(path))
            return
        if option.name in _PATHS:
            items = self._paths(value)
        elif option.name in _FOR_OTHER_PROGRAMS:
            words = [word for item in _items(value) for word in self._words_of(item)]
            expand = self.for_ptxas if option.name == "ptxas-options" else self.for_gcc
            items = list(expand(words))
        elif option.name == "define-macro":
            items = _definitions(value)
        else:
            items = _items(value) if option.takes is Takes.LIST else [value]
        yield from (f"--{option.name}={each}" for each in items)

    def _paths(self, value: str) -> list[str]:
        """Return the paths in a flag's value.

        If the whole value names a file or folder, its commas and quotes are part of that name.
        """
        if os.path.exists(self.files.root / value):
            return [value]
        return [item.replace('"', "") for item in _items(value)]

    def _words_of(self, item: str) -> list[str]:
        try:
            return shlex.split(item)
        except ValueError:
            return item.split()  # a quote without its partner is text

    def _words_in(self, path: str) -> list[str]:
        file = self.files.file(self.files.tree.name_of(path))
        return _split(os.fsdecode(self.files.read(file, as_source_text)), file.name)

    def _deeper(self) -> _Reader:
        if self.depth == _DEEPEST_FILE:
            raise BuildError(
                "a file of flags names itself, or another that does. Remove that line."
            )
        return _Reader(self.files, self.depth + 1)


def _recognise(word: str) -> tuple[Option | None, str | None]:
    """Return the option that the word names, and its value if the word holds that too."""
    name, equals, value = word.partition("=")
    option = BY_SPELLING.get(name)
    if option and not equals:
        return option, None
    if option and option.takes is not Takes.NOTHING:
        return option, value
    # Only an option of one letter may have its value joined to it.
    if re.match(r"-[IDULl].|-[Otm]\d", word):
        return BY_SPELLING[word[:2]], word[2:].lstrip()
    return None, None


def _next(words: Iterator[str], flag: str) -> str:
    value = next(words, None)
    if value is None:
        raise BuildError(f"the flag {flag} lacks its value. Write it as {flag}=VALUE.")
    return value


def _items(value: str) -> list[str]:
    """Split a list at its commas, except those in double quotes or after a backslash."""
    return [item.replace("\\,", ",") for item in _ITEM.findall(value)]


def _definitions(value: str) -> list[str]:
    """Return the macro definitions in the value of -D.

    -DA=1,B=2 is two macros. Where that reading makes no sense, as in -DA=f(1,2), it is one.
    """
    items = _items(value)
    if not all(_DEFINITION.fullmatch(item) and _is_balanced(item) for item in items):
        items = [value.replace("\\,", ",")]
    # For nvcc \" is a quote too, where no string is open.
    return [re.sub(r'^([^"]*)\\"(.*)\\"([^"]*)$', r'\1"\2"\3', item) for item in items]


def _is_balanced(text: str) -> bool:
    code = re.sub(r'"(?:\\.|[^"\\])*"', "", text)
    return all(code.count(start) == code.count(end) for start, end in ("()", "[]", "{}"))


def _of_variable(reader: _Reader, name: str) -> list[str]:
    """Return the flags in an environment variable, without those that choose targets or outputs.

    A machine sets the variable for all of its builds, so such flags are not meant for this one.
    """
    flags = reader.for_nvcc(_split(reader.files.environ.get(name, ""), name))
    return [flag for flag in flags if not _chooses_the_output(flag)]


def _chooses_the_output(flag: str) -> bool:
    name, _ = parts(flag)
    return bool(name) and (name in ARCHITECTURES or BY_NAME[name].taker is For.BUILD)


def _split(text: str, origin: str) -> list[str]:
    try:
        # The backslash before a comma is for _items.
        words = shlex.split(text.replace("\\,", "\\\\,"))
    except ValueError as error:
        raise BuildError(f"{origin} cannot be split into flags: {error}.") from None
    for word in words:
        check_name(word)
    return words
