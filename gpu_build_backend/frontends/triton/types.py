"""Triton's spellings of types, and what a call may pass for each."""

from __future__ import annotations

import re

from gpu_build_backend.model.manifest import NONE, Layout, Param, Value

DTYPES = {
    "i1": "bool",
    "u1": "bool",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"fp{bits}": f"float{bits}" for bits in (16, 32, 64)},
    "bf16": "bfloat16",
    "fp8e4nv": "float8_e4m3fn",
    "fp8e4b8": "float8_e4m3fnuz",
    "fp8e5": "float8_e5m2",
    "fp8e5b16": "float8_e5m2fnuz",
}
DTYPE_PREFIX = "tl."  # of a constexpr that is a type, as in tl.float32
_SPELLING = re.compile(r"(\*k?)?(\w+)")


def resolve(written: str, values: dict[str, Value]) -> str:
    """Return a type's spelling, with a variable of the family replaced by its value.

    Return "" if the result is not a type that a call can pass.
    """
    if written in values:
        written = str(values[written])
    for prefix in ("*", "*k"):
        if written.startswith(prefix) and written.removeprefix(prefix) in values:
            written = f"{prefix}{values[written.removeprefix(prefix)]}"
    match = _SPELLING.fullmatch(written)
    if match and match[2] == NONE:
        return NONE
    is_known = match and match[2] in DTYPES and (match[1] or not match[2].startswith("fp8"))
    return written if is_known else ""


def element(spelling: str) -> str:
    return spelling.removeprefix("*").removeprefix("k")


def is_integer(spelling: str) -> bool:
    return "int" in DTYPES.get(spelling, "")


def param(name: str, spelling: str) -> Param:
    dtype = DTYPES[element(spelling)]
    kind, bits = re.findall(r"([a-z]+)(\d*)", dtype)[0]
    size = int(bits or 8) // 8
    if not spelling.startswith("*"):
        return Param(name, spelling, Layout(kind, size))
    is_const = spelling.startswith("*k")
    pointer = Layout("pointer", 8, const=is_const, dtypes=[dtype], stride=size, align=size)
    return Param(name, spelling, pointer)
