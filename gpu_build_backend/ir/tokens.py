"""Reads types, values and attributes from the tokens of one line."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from gpu_build_backend.ir import names, types, values
from gpu_build_backend.ir.errors import Unsupported
from gpu_build_backend.ir.instructions import Attributes
from gpu_build_backend.ir.types import Type
from gpu_build_backend.ir.values import Value

_T = TypeVar("_T")
END = ""
_TOKEN = re.compile(
    r'ptr addrspace\(\d+\)|[%@$!c]?"[^"]*":?|[%@$!#^]?[-\w$.+\\]+:?|<\{|\}>|;.*|\S', re.ASCII
)
_INTEGER = re.compile(r"i\d+")
_CLOSING = {"(": ")", "[": "]", "{": "}", "<": ">", "<{": "}>"}
_WORDS = frozenset("true false null none undef poison zeroinitializer".split())
# Triton's LLVM spells floats as in f0x3FB8AA3B, +inf and +nan(0x1).
_LITERAL_STARTS = ("-", "+", "f0x", 'c"')
_EXPRESSIONS = values.CASTS | frozenset(
    "getelementptr splat add sub mul xor shl extractelement insertelement shufflevector".split()
)
_HAVE_A_TYPE = frozenset("byval byref sret inalloca preallocated elementtype".split())
# Types of one token. Those of integers and pointers are added as they are met.
_SIMPLE: dict[str, Type] = {name: types.Float(name) for name in types.FLOAT_BITS}
_SIMPLE |= {name: types.Keyword(name) for name in ("void", "label", "metadata", "token")}
_SIMPLE["ptr"] = types.PTR


class Tokens:
    def __init__(self, line: str) -> None:
        self.items: list[str] = _TOKEN.findall(line)
        if self.items and self.items[-1].startswith(";"):
            self.items.pop()
        self.items.append(END)
        self.position = 0

    def peek(self) -> str:
        return self.items[self.position]

    def next(self) -> str:
        token = self.items[self.position]
        if not token:
            raise self.unexpected()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        if self.items[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if self.items[self.position] != token:
            raise self.unexpected()
        self.position += 1

    def unexpected(self) -> Unsupported:
        token = self.items[self.position]
        return Unsupported(
            f"the IR's `{token}`" if token else "a line of IR that is cut off", token
        )

    def words(self, among: Collection[str]) -> tuple[str, ...]:
        start = self.position
        while self.items[self.position] in among:
            self.position += 1
        return tuple(self.items[start : self.position])

    def number(self) -> int:
        if not self.peek().isdigit():
            raise self.unexpected()
        return int(self.next())

    def name(self, sigil: str) -> str:
        if not self.peek().startswith(sigil):
            raise self.unexpected()
        return names.read(self.next()[1:])

    def listed(self, item: Callable[[], _T], closing: str) -> list[_T]:
        """Read items with commas between them, and the bracket after them."""
        found: list[_T] = []
        while not self.accept(closing):
            if found:
                self.expect(",")
            found.append(item())
        return found

    def enclosed(self) -> str:
        """Return the text inside the brackets that open here."""
        closing = _CLOSING[self.next()]
        inside = self.text_until(closing)
        self.expect(closing)
        return inside

    def text_until(self, *ends: str) -> str:
        """Return the text up to one of these tokens that stands in no brackets."""
        parts = []
        while self.peek() not in ends:
            opening = self.peek()
            if opening in _CLOSING:
                parts.append(f"{opening}{self.enclosed()}{_CLOSING[opening]}")
            else:
                parts.append(self.next())
        return " ".join(parts)

    def address_space(self) -> int:
        return int(self.enclosed()) if self.accept("addrspace") else 0

    def is_at_type(self) -> bool:
        token = self.items[self.position]
        return token in _SIMPLE or token.startswith(("%", "[", "<", "{")) or bool(_simple(token))

    def type(self) -> Type:
        token = self.items[self.position]
        found = _SIMPLE.get(token) or _simple(token)
        if found:
            self.position += 1
            return found
        if token.startswith("%"):
            return types.Named(self.name("%"))
        if token not in ("[", "<", "{", "<{"):
            raise self.unexpected()
        self.position += 1
        if token in ("{", "<{"):
            fields = self.listed(self.type, _CLOSING[token])
            return types.Struct(tuple(fields), is_packed=token == "<{")
        count = self.number()
        self.expect("x")
        element = self.type()
        self.expect(_CLOSING[token])
        return types.Array(count, element) if token == "[" else types.Vector(count, element)

    def type_or_signature(self) -> Type:
        result = self.type()
        if not self.accept("("):
            return result
        listed = self.listed(lambda: None if self.accept("...") else self.type(), ")")
        parameters = tuple(each for each in listed if each)
        return types.Signature(result, parameters, is_variadic=len(parameters) < len(listed))

    def typed_value(self) -> Value:
        return self.value(self.type())

    def is_at_value(self) -> bool:
        token = self.items[self.position]
        if (
            token.startswith(("%", "@", *_LITERAL_STARTS, "[", "<", "{", "!"))
            or token[:1].isdigit()
        ):
            return True
        return token in _WORDS or token in _EXPRESSIONS

    def value(self, type: Type) -> Value:
        if type is _SIMPLE["metadata"]:
            return values.Metadata(type, self.text_until(",", ")"))
        token = self.next()
        first = token[0]
        if first == "%":
            return values.Local(type, names.read(token[1:]))
        if first == "@":
            return values.Global(type, names.read(token[1:]))
        if first.isdigit() or token in _WORDS or token.startswith(_LITERAL_STARTS):
            if token.endswith("nan") and self.peek() == "(":
                token += f"({self.enclosed()})"
            return values.Literal(type, token)
        if token in ("[", "<", "{", "<{"):
            closing = _CLOSING[token]
            elements = self.listed(self.typed_value, closing)
            return values.Aggregate(type, (token, closing), tuple(elements))
        if token in _EXPRESSIONS:
            return self._expression(type, token)
        if token == "asm":
            return self._assembly(type)
        self.position -= 1
        raise self.unexpected()

    def _expression(self, type: Type, opcode: str) -> Value:
        flags = list(self.words(("inbounds", "nusw", "nuw", "nsw")))
        if self.accept("inrange"):
            flags.append(f"inrange({self.enclosed()})")
        self.expect("(")
        source_type = None
        if opcode == "getelementptr":
            source_type = self.type()
            self.expect(",")
        operands = self.listed(self.typed_value, "to" if opcode in values.CASTS else ")")
        if opcode in values.CASTS:
            type = self.type()
            self.expect(")")
        return values.Expression(type, opcode, tuple(operands), tuple(flags), source_type)

    def _assembly(self, type: Type) -> Value:
        flags = self.words(("sideeffect", "alignstack", "inteldialect", "unwind"))
        template = self._string()
        self.expect(",")
        return values.Assembly(type, template, self._string(), flags)

    def _string(self) -> str:
        return names.string_value(self.next()).decode(errors="surrogateescape")

    def attributes(self, is_at_end: Callable[[], bool]) -> Attributes:
        found: Attributes = {}
        while not is_at_end():
            name = self.next()
            found[name] = self._attribute_argument(name)
        return found

    def _attribute_argument(self, name: str) -> str | Type | None:
        if name in _HAVE_A_TYPE and self.accept("("):
            type = self.type()
            self.expect(")")
            return type
        if self.peek() == "(":
            return self.enclosed()
        return self.next() if self.accept("=") or name == "align" else None

    def attachment(self) -> tuple[str, str]:
        """Return the kind and the node of attached metadata, as in `!dbg !12`."""
        kind = self.name("!")
        node = self.next()
        if node == "!":
            return kind, f"!{{{self.enclosed()}}}"
        return kind, f"{node}({self.enclosed()})" if self.peek() == "(" else node


def _simple(token: str) -> Type | None:
    if _INTEGER.fullmatch(token):
        _SIMPLE[token] = types.Integer(int(token[1:]))
    elif token.startswith("ptr addrspace("):
        _SIMPLE[token] = types.Pointer(int(token.removeprefix("ptr addrspace(")[:-1]))
    return _SIMPLE.get(token)
