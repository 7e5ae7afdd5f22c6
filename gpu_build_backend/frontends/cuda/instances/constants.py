"""Has a compiler evaluate the constants of kernels' tables, and reads them from its PTX or IR.

Each becomes three variables: its kind, and its value as an integer and as a double.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Mapping
from pathlib import Path

from gpu_build_backend import ir
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.manifest import Number

PLACE = "a constant in pyproject.toml"  # the file that a compiler's message names
_PREFIX = "gpu_build_constant_"
_BOOL, _SIGNED, _UNSIGNED, _REAL = range(4)
_HELPERS = f"""
template <class T> struct {_PREFIX}of {{
  static_assert(sizeof(T) <= 8, "a constant must be a number of at most 64 bits");
  static constexpr int kind = T(-1) < T(0) ? {_SIGNED} : {_UNSIGNED};
}};
template <class T, bool IsEnum = __is_enum(T)> struct {_PREFIX}plain {{ typedef T type; }};
template <class T> struct {_PREFIX}plain<const T, false> : {_PREFIX}plain<T> {{}};
template <class T> struct {_PREFIX}plain<T, true> {{ typedef __underlying_type(T) type; }};
template <> struct {_PREFIX}of<bool> {{ static constexpr int kind = {_BOOL}; }};
template <> struct {_PREFIX}of<float> {{ static constexpr int kind = {_REAL}; }};
template <> struct {_PREFIX}of<double> {{ static constexpr int kind = {_REAL}; }};
"""
_CONSTANT = """
#line 1 "{place}"
struct {name} {{ static constexpr auto value = ({expression});
  static constexpr int kind = {prefix}of<{prefix}plain<decltype(value)>::type>::kind; }};
{attributes} __device__ int {name}_kind = {name}::kind;
{attributes} __device__ long long {name}_whole = {name}::kind == {real} ? 0 : (long long){name}::value;
{attributes} __device__ double {name}_real = (double){name}::value;
"""
_VARIABLE = rf"{_PREFIX}\d+_(?:kind|whole|real)"
_IN_PTX = re.compile(rf"(?m)^[^/\n]*\.global .* ({_VARIABLE})(?: = (\S+))?;\n")


def append(space: Workspace, attributes: str = "") -> None:
    started = set()
    for index, constant in enumerate(space.job.constants):
        text = _CONSTANT.format(
            place=PLACE,
            prefix=_PREFIX,
            name=f"{_PREFIX}{index}",
            expression=constant.expression,
            attributes=attributes,
            real=_REAL,
        )
        if constant.source not in started:
            started.add(constant.source)
            text = f'\n#line 1 "{PLACE}"{_HELPERS}{text}'
        with Path(constant.source).open("a", encoding="utf-8") as source:
            source.write(text)


def take_from_ptx(space: Workspace, text: str) -> str:
    """Record the constants' values, and return the PTX without their variables.

    PTX with debug information keeps the variables, because that information refers to them.
    """
    _record(space, {name: value or "0" for name, value in _IN_PTX.findall(text)})
    return text if ".debug_info" in text else _IN_PTX.sub("", text)


def read_from_ir(space: Workspace, module: ir.Module) -> None:
    ours = (each for each in module.variables.values() if each.name.startswith(_PREFIX))
    _record(space, {each.name: each.initializer.spelling for each in ours if each.initializer})


def _record(space: Workspace, written: Mapping[str, str]) -> None:
    for index, constant in enumerate(space.job.constants):
        name = f"{_PREFIX}{index}"
        if f"{name}_kind" in written:  # with `link`, it may be in another source's text
            of_kernel = space.result.constants.setdefault(constant.kernel, {})
            of_kernel[constant.name] = _value(name, written)


def _value(name: str, written: Mapping[str, str]) -> Number:
    kind = int(written[f"{name}_kind"])
    if kind == _REAL:
        return _double(written[f"{name}_real"])
    bits = int(written[f"{name}_whole"]) % (1 << 64)
    if kind == _BOOL:
        return bool(bits)
    return int.from_bytes(bits.to_bytes(8, "little"), "little", signed=kind == _SIGNED)


def _double(text: str) -> float:
    """Return the value of a double as PTX or LLVM spells it.

    PTX writes its bits after 0d. LLVM writes them after 0x, unless a decimal is exact.
    """
    if text[:2].lower() not in ("0d", "0x"):
        return float(text)
    (number,) = struct.unpack(">d", bytes.fromhex(text[2:].zfill(16)))
    return float(number)
