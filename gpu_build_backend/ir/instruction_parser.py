"""Parses one instruction. An opcode that is not in the table here is refused."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from gpu_build_backend.ir import types
from gpu_build_backend.ir.errors import Unsupported
from gpu_build_backend.ir.instructions import (
    Alloca,
    Attributes,
    Binary,
    Branch,
    Bundle,
    Call,
    Cast,
    Compare,
    Fence,
    Field,
    GetElementPtr,
    Instruction,
    MemoryAccess,
    Phi,
)
from gpu_build_backend.ir.model import Module
from gpu_build_backend.ir.tokens import END, Tokens
from gpu_build_backend.ir.types import Type
from gpu_build_backend.ir.values import CASTS, Value

BINARY = frozenset(
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem".split()
)
_FLAGS = frozenset(
    "nuw nsw nusw exact disjoint nneg samesign inbounds atomic volatile weak inalloca swifterror "
    "fast nnan ninf nsz arcp contract afn reassoc".split()
)
_ORDERINGS = frozenset("unordered monotonic acquire release acq_rel seq_cst".split())
_WITH_THREE_OPERANDS = ("select", "insertelement", "shufflevector")
_TAILS = ("tail", "musttail", "notail")
_CONVENTION_PREFIXES = ("ptx_", "amdgpu_", "spir_")


class InstructionParser:
    def __init__(self, module: Module, attribute_groups: Mapping[str, Attributes]) -> None:
        self._module = module
        self._groups = attribute_groups
        self._by_opcode: dict[str, Callable[[Tokens, str], Instruction]] = {
            **dict.fromkeys(BINARY, _binary),
            **dict.fromkeys(CASTS, _cast),
            **dict.fromkeys(("icmp", "fcmp"), _compare),
            **dict.fromkeys(("load", "store", "atomicrmw", "cmpxchg"), _memory_access),
            **dict.fromkeys(("extractvalue", "insertvalue"), self._field),
            **dict.fromkeys(_RESULT_TYPES, _plain),
            "alloca": _alloca,
            "br": _branch,
            "call": self._call,
            "fence": _fence,
            "getelementptr": _get_element_pointer,
            "phi": _phi,
            "switch": _switch,
            "va_arg": _variadic_argument,
        }

    def parse(self, tokens: Tokens) -> Instruction:
        name = ""
        if tokens.items[1] == "=":
            name = tokens.name("%")
            tokens.next()
        tail = tokens.words(_TAILS)
        opcode = tokens.next()
        if opcode not in self._by_opcode:
            raise Unsupported(f"the instruction `{opcode}`", opcode)
        flags = tokens.words(_FLAGS)
        instruction = self._by_opcode[opcode](tokens, opcode)
        instruction.name = name
        instruction.flags = flags + instruction.flags
        if tail and isinstance(instruction, Call):
            (instruction.tail,) = tail
        while tokens.accept(","):
            kind, node = tokens.attachment()
            instruction.metadata[kind] = node
        tokens.expect(END)
        return instruction

    def function_attributes(self, tokens: Tokens, ends: tuple[str, ...]) -> Attributes:
        """Read a call's or a function's attributes, with those of the groups that it names."""
        written = tokens.attributes(lambda: tokens.peek() in ends or tokens.peek().startswith("!"))
        found: Attributes = {}
        for name, argument in written.items():
            found |= self._groups.get(name, {}) if name.startswith("#") else {name: argument}
        return found

    def _field(self, tokens: Tokens, opcode: str) -> Instruction:
        operands = [tokens.typed_value()]
        if opcode == "insertvalue":
            tokens.expect(",")
            operands.append(tokens.typed_value())
        indices = []
        while _accept_comma(tokens):
            indices.append(tokens.number())
        type = operands[0].type
        for index in indices if opcode == "extractvalue" else ():
            type = _field_type(self._module.resolve(type), index)
        return Field(opcode, operands, type, indices=tuple(indices))

    def _call(self, tokens: Tokens, opcode: str) -> Instruction:
        call = Call(opcode, [], convention=convention(tokens))
        call.result_attributes = tokens.attributes(tokens.is_at_type)
        address_space = call.result_attributes.pop("addrspace", 0)
        call.type = tokens.type_or_signature()
        if isinstance(call.type, types.Signature):
            call.signature = call.type
            call.type = call.signature.result
        call.operands.append(tokens.value(types.Pointer(int(str(address_space)))))

        def argument() -> Value:
            type = tokens.type()
            has_none = type == types.METADATA
            call.argument_attributes.append(
                {} if has_none else tokens.attributes(tokens.is_at_value)
            )
            return tokens.value(type)

        def bundle() -> Bundle:
            tag = tokens.next()
            tokens.expect("(")
            operands = tokens.listed(tokens.typed_value, ")")
            call.operands += operands
            return Bundle(tag, len(operands))

        tokens.expect("(")
        call.operands += tokens.listed(argument, ")")
        call.attributes = self.function_attributes(tokens, (",", "[", END))
        if tokens.accept("["):
            call.bundles = tuple(tokens.listed(bundle, "]"))
        return call


def convention(tokens: Tokens) -> str:
    """Read a calling convention, if one stands here."""
    if tokens.accept("cc"):
        return f"cc {tokens.number()}"
    word = tokens.peek()
    is_convention = word.startswith(_CONVENTION_PREFIXES) or word.endswith("cc")
    return tokens.next() if is_convention and not tokens.is_at_type() else ""


def _accept_comma(tokens: Tokens) -> bool:
    """Step over a comma, unless the instruction's metadata follows it."""
    if tokens.peek() != "," or tokens.items[tokens.position + 1].startswith("!"):
        return False
    tokens.position += 1
    return True


def _operands(tokens: Tokens) -> list[Value]:
    operands = [tokens.typed_value()]
    while _accept_comma(tokens):
        operands.append(tokens.typed_value())
    return operands


def _field_type(aggregate: Type, index: int) -> Type:
    if isinstance(aggregate, types.Struct):
        return aggregate.fields[index]
    if isinstance(aggregate, types.Array):
        return aggregate.element
    raise Unsupported(f"a field of {aggregate}")


_RESULT_TYPES: dict[str, Callable[[list[Value]], Type]] = {
    "fneg": lambda operands: operands[0].type,
    "freeze": lambda operands: operands[0].type,
    "select": lambda operands: operands[1].type,
    "extractelement": lambda operands: operands[0].type.scalar,
    "insertelement": lambda operands: operands[0].type,
    "shufflevector": lambda operands: operands[2].type.with_scalar(operands[0].type.scalar),
    "ret": lambda operands: types.VOID,
    "unreachable": lambda operands: types.VOID,
}


def _plain(tokens: Tokens, opcode: str) -> Instruction:
    has_none = opcode == "unreachable" or tokens.accept("void")
    operands = [] if has_none else _operands(tokens)
    if opcode in _WITH_THREE_OPERANDS and len(operands) != 3:
        raise tokens.unexpected()
    return Instruction(opcode, operands, _RESULT_TYPES[opcode](operands))


def _pair(tokens: Tokens) -> list[Value]:
    left = tokens.typed_value()
    tokens.expect(",")
    return [left, tokens.value(left.type)]


def _binary(tokens: Tokens, opcode: str) -> Instruction:
    operands = _pair(tokens)
    return Binary(opcode, operands, operands[0].type)


def _compare(tokens: Tokens, opcode: str) -> Instruction:
    predicate = tokens.next()
    operands = _pair(tokens)
    return Compare(opcode, operands, operands[0].type.with_scalar(types.I1), predicate=predicate)


def _cast(tokens: Tokens, opcode: str) -> Instruction:
    value = tokens.typed_value()
    tokens.expect("to")
    return Cast(opcode, [value], tokens.type())


def _variadic_argument(tokens: Tokens, opcode: str) -> Instruction:
    value = tokens.typed_value()
    tokens.expect(",")
    return Instruction(opcode, [value], tokens.type())


def _alloca(tokens: Tokens, opcode: str) -> Instruction:
    alloca = Alloca(opcode, [], types.PTR, allocated_type=tokens.type())
    while _accept_comma(tokens):
        if tokens.accept("align"):
            alloca.alignment = tokens.number()
        elif tokens.peek() == "addrspace":
            alloca.type = types.Pointer(tokens.address_space())
        else:
            alloca.operands.append(tokens.typed_value())
    return alloca


def _get_element_pointer(tokens: Tokens, opcode: str) -> Instruction:
    source_type = tokens.type()
    tokens.expect(",")
    operands = _operands(tokens)
    type = operands[0].type
    for operand in operands:
        type = (
            operand.type.with_scalar(type.scalar) if operand.type.scalar != operand.type else type
        )
    return GetElementPtr(opcode, operands, type, source_type=source_type)


def _scope(tokens: Tokens) -> str:
    return tokens.enclosed() if tokens.accept("syncscope") else ""


def _fence(tokens: Tokens, opcode: str) -> Instruction:
    return Fence(opcode, [], scope=_scope(tokens), orderings=tokens.words(_ORDERINGS))


def _memory_access(tokens: Tokens, opcode: str) -> Instruction:
    access = MemoryAccess(opcode, [])
    if opcode == "load":
        access.type = tokens.type()
        tokens.expect(",")
    elif opcode == "atomicrmw":
        access.flags = (tokens.next(),)  # its operation, such as add
    access.operands.append(tokens.typed_value())
    for _ in range({"load": 0, "cmpxchg": 2}.get(opcode, 1)):
        tokens.expect(",")
        access.operands.append(tokens.typed_value())
    if opcode == "atomicrmw":
        access.type = access.value.type
    elif opcode == "cmpxchg":
        access.type = types.Struct((access.value.type, types.I1))
    access.scope = _scope(tokens)
    access.orderings = tokens.words(_ORDERINGS)
    if _accept_comma(tokens):
        tokens.expect("align")
        access.alignment = tokens.number()
    return access


def _phi(tokens: Tokens, opcode: str) -> Instruction:
    type = tokens.type()
    operands = []
    predecessors = []
    while tokens.accept("["):
        operands.append(tokens.value(type))
        tokens.expect(",")
        predecessors.append(tokens.name("%"))
        tokens.expect("]")
        _accept_comma(tokens)
    return Phi(opcode, operands, type, predecessors=tuple(predecessors))


def _label(tokens: Tokens) -> str:
    tokens.expect("label")
    return tokens.name("%")


def _branch(tokens: Tokens, opcode: str) -> Instruction:
    if tokens.peek() == "label":
        return Branch(opcode, [], targets=(_label(tokens),))
    condition = tokens.typed_value()
    targets = []
    while _accept_comma(tokens):
        targets.append(_label(tokens))
    return Branch(opcode, [condition], targets=tuple(targets))


def _switch(tokens: Tokens, opcode: str) -> Instruction:
    operands = [tokens.typed_value()]
    tokens.expect(",")
    targets = [_label(tokens)]
    tokens.expect("[")
    while not tokens.accept("]"):
        operands.append(tokens.typed_value())
        tokens.expect(",")
        targets.append(_label(tokens))
    return Branch(opcode, operands, targets=tuple(targets))
