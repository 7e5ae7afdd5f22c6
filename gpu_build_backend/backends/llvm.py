"""Parses, optimises and generates code with LLVM in this process, through llvmlite."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection
from typing import Any

from gpu_build_backend import ir
from gpu_build_backend.backends.portable_ir import Processor
from gpu_build_backend.engine import packages
from gpu_build_backend.engine.tool import Needs
from gpu_build_backend.model.errors import BuildError

LLVMLITE = packages.pinned("llvmlite", "0.50.0", "llvmlite")
NEEDS = Needs(packages=(LLVMLITE,))
TEXT_SUFFIX = ".ll"
BITCODE_SUFFIX = ".bc"
_NOT_UTF_8 = re.compile("[\udc80-\udcff]")
_BITCODE_MAGICS = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


@functools.cache
def bindings() -> Any:
    LLVMLITE.locate()
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm


def major_version() -> int:
    return int(bindings().llvm_version_info[0])


def identity() -> str:
    return "LLVM " + ".".join(map(str, bindings().llvm_version_info))


def parse(data: bytes, source: str) -> Any:
    llvm = bindings()
    context = llvm.create_context()
    try:
        if data.startswith(_BITCODE_MAGICS):
            return llvm.parse_bitcode(data, context)
        if source.endswith(BITCODE_SUFFIX):
            raise RuntimeError("It is not LLVM bitcode.")
        return llvm.parse_assembly(decoded(data), context)
    except RuntimeError as error:
        raise invalid(source, error) from None


def decoded(data: bytes) -> str:
    """Return IR as text, with each byte that is not UTF-8 as an escape. llvmlite takes only UTF-8."""
    text = data.decode(errors="surrogateescape")
    return _NOT_UTF_8.sub(lambda match: f"\\{ord(match[0]) & 0xFF:02X}", text)


def invalid(source: str, error: Exception) -> BuildError:
    log = str(error).replace("<string>", source).strip()
    return BuildError(f"{source} is not valid IR for LLVM {major_version()}:\n\n{log}")


def machine(processor: Processor, level: int) -> Any:
    target = bindings().Target.from_triple(processor.triple)
    features = ",".join(processor.features)
    return target.create_target_machine(processor.name, features, level, "pic", "small")


def pass_builder(machine: Any, level: int) -> Any:
    return bindings().create_pass_builder(machine, bindings().create_pipeline_tuning_options(level))


def hide_all_but(module: Any, names: Collection[str]) -> None:
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names and not ir.is_intrinsic(value.name):
            value.linkage = "internal"
