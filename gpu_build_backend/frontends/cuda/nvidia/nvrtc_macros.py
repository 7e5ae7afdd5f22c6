"""Shows a source under NVRTC the predefined macros that it has under nvcc and clang.

NVRTC has no host compiler, so it lacks those macros. Without them, a test such as
`__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__` compares 0 with 0. The toolkit's headers must not see them,
so the job's copies of the user's files get other names for them.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.cuda import user_macros

_DATA_MODEL = {
    "__ORDER_LITTLE_ENDIAN__": "1234",
    "__ORDER_BIG_ENDIAN__": "4321",
    "__ORDER_PDP_ENDIAN__": "3412",
    "__BYTE_ORDER__": "1234",
    "__FLOAT_WORD_ORDER__": "1234",
    "__CHAR_BIT__": "8",
    "_LP64": "1",
    "__SIZEOF_SHORT__": "2",
    **{f"__SIZEOF_{name}__": "4" for name in ("INT", "FLOAT", "WCHAR_T")},
    **{
        f"__SIZEOF_{name}__": "8"
        for name in "LONG LONG_LONG POINTER SIZE_T PTRDIFF_T DOUBLE".split()
    },
    "__SIZEOF_INT128__": "16",
    "__SHRT_WIDTH__": "16",
    **{f"__{name}_WIDTH__": "32" for name in ("INT", "WCHAR")},
    **{f"__{name}_WIDTH__": "64" for name in "LONG INTPTR INTMAX PTRDIFF SIZE".split()},
    "__FLT_RADIX__": "2",
    "__FLT_MANT_DIG__": "24",
    "__DBL_MANT_DIG__": "53",
    "__FLT_MAX_EXP__": "128",
    "__DBL_MAX_EXP__": "1024",
    "__SCHAR_MAX__": "0x7f",
    "__SHRT_MAX__": "0x7fff",
    **{f"__{name}_MAX__": "0x7fffffff" for name in ("INT", "INT32", "WCHAR")},
    "__UINT32_MAX__": "0xffffffffU",
    **{f"__{name}_MAX__": "0x7fffffffffffffffL" for name in ("LONG", "INT64", "INTPTR", "PTRDIFF")},
    "__LONG_LONG_MAX__": "0x7fffffffffffffffLL",
    **{f"__{name}_MAX__": "0xffffffffffffffffUL" for name in ("SIZE", "UINT64", "UINTPTR")},
}
# A branch for one of these may need what only a host compiler has. The version is clang's.
_PLATFORM = {
    **dict.fromkeys("__linux__ __linux __gnu_linux__ __unix__ __unix __ELF__".split(), "1"),
    **dict.fromkeys("__x86_64__ __x86_64 __amd64__ __amd64".split(), "1"),
    "__GNUC__": "4",
    "__GNUG__": "4",
    "__GNUC_MINOR__": "2",
    "__GNUC_PATCHLEVEL__": "1",
}
_ONLY_NVRTCS = ("__USE_FAST_MATH__", "__CUDA_FTZ", "__CUDA_PREC_DIV", "__CUDA_PREC_SQRT")
_NAME = "|".join([*_DATA_MODEL, *_PLATFORM, *_ONLY_NVRTCS]).encode()
_USE = re.compile(rb"\b(?:%s)\b" % _NAME)
_STRING_OR_USE = re.compile(rb'"(?:\\.|[^"\\\n])*"|' + _USE.pattern)
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(%s)\b" % _NAME)
_PREFIX = "_HOST"


def rename_in_job(space: Workspace) -> None:
    """Rewrite the job's copies of its files, so that only `flags` defines these macros for them."""
    renamed = {name.encode() for name in _used(space)}

    def rename(use: re.Match[bytes]) -> bytes:
        return _PREFIX.encode() + use[0] if use[0] in renamed else use[0]

    for name, text in _texts(space).items():
        if _USE.search(text):
            Path(name).write_bytes(_STRING_OR_USE.sub(rename, Path(name).read_bytes()))


def tests_the_platform(space: Workspace) -> bool:
    return not _used(space).isdisjoint(_PLATFORM)


def flags(space: Workspace, with_platform: bool) -> list[str]:
    values = _DATA_MODEL | _PLATFORM if with_platform else _DATA_MODEL
    return [f"-D{_PREFIX}{name}={values[name]}" for name in sorted(_used(space) & values.keys())]


def _used(space: Workspace) -> set[str]:
    """Return the macros that the job's files use, and that the user has not defined."""
    texts = _texts(space).values()
    own = _names(_DEFINITION, texts) | user_macros.named(space.options)
    return _names(_USE, texts) - own


def _texts(space: Workspace) -> dict[str, bytes]:
    # A file with an absolute path is the original, and one with a null byte is data.
    files = space.job.files.items()
    return {name: text for name, text in files if not os.path.isabs(name) and b"\0" not in text}


def _names(pattern: re.Pattern[bytes], texts: Iterable[bytes]) -> set[str]:
    return {name.decode() for text in texts for name in pattern.findall(text)}
