"""LLVM IR as data: a parser, a model, analyses and a printer. It knows no vendor and no language.

module = ir.parse(text)
for builder, instruction in ir.walk(module):
    ...
text = ir.text_of(module)
"""

from gpu_build_backend.ir import layout, memory, metadata, types, values
from gpu_build_backend.ir.builder import Builder, call_of, walk
from gpu_build_backend.ir.errors import Unsupported
from gpu_build_backend.ir.graph import Graph, Loop
from gpu_build_backend.ir.instructions import (
    Alloca,
    Attributes,
    Binary,
    Branch,
    Call,
    Cast,
    Compare,
    Fence,
    Field,
    GetElementPtr,
    Instruction,
    MemoryAccess,
    Phi,
    calls,
    calls_family,
)
from gpu_build_backend.ir.model import Block, Function, Module, Parameter, Symbol, Variable
from gpu_build_backend.ir.names import is_intrinsic, spelled
from gpu_build_backend.ir.parser import parse
from gpu_build_backend.ir.printer import instruction_text, text_of
from gpu_build_backend.ir.substitution import rename, substitute
from gpu_build_backend.ir.types import Type
from gpu_build_backend.ir.uses import References, Uses
from gpu_build_backend.ir.values import Global, Local, Value, constant

__all__ = [
    "Alloca",
    "Attributes",
    "Binary",
    "Block",
    "Branch",
    "Builder",
    "Call",
    "Cast",
    "Compare",
    "Fence",
    "Field",
    "Function",
    "GetElementPtr",
    "Global",
    "Graph",
    "Instruction",
    "Local",
    "Loop",
    "MemoryAccess",
    "Module",
    "Parameter",
    "Phi",
    "References",
    "Symbol",
    "Type",
    "Unsupported",
    "Uses",
    "Value",
    "Variable",
    "call_of",
    "calls",
    "calls_family",
    "constant",
    "instruction_text",
    "is_intrinsic",
    "layout",
    "memory",
    "metadata",
    "parse",
    "rename",
    "spelled",
    "substitute",
    "text_of",
    "types",
    "values",
    "walk",
]
