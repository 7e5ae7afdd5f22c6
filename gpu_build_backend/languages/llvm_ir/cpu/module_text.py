"""A module's text, taken apart into its functions and variables."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gpu_build_backend.languages.llvm_ir.llvm import NAME

# One operand that is no constant expression with brackets inside brackets.
VALUE = rf"[%@]{NAME}|<[^>]*>|splat \([^)]*\)|[a-z]+ \([^)]*\)|[-\w.+]+"
GLOBAL = re.compile(rf"@({NAME})")

_FUNCTION = re.compile(
    rf"(?m)^define (?P<before>[^@\n]*)@(?P<name>{NAME})(?P<after>\(.*) \{{\n"
    r"(?P<body>(?:[^}].*\n|\n)*)\}\n"
)
_VARIABLE = re.compile(
    rf"(?m)^@(?P<name>{NAME}) = (?P<before>[^\n]*?)\b(?P<kind>global|constant) (?P<after>.*)\n"
)
_INDIRECT_CALL = re.compile(rf"\bcall [^@\n]*%{NAME}\(")
_OPENERS = "([{<"
_CLOSERS = ")]}>"


@dataclass
class Function:
    name: str  # as it is written
    before: str  # its linkage, convention and result
    parameters: list[str]
    after: str  # its attributes
    lines: list[str]

    def __str__(self) -> str:
        header = f"define {self.before}@{self.name}({', '.join(self.parameters)}){self.after}"
        return "\n".join([f"{header} {{", *self.lines, "}\n"])


@dataclass
class Variable:
    name: str
    before: str  # its linkage and address space
    kind: str  # global or constant
    type: str
    after: str  # its value, if it is defined here, and its attributes

    def __str__(self) -> str:
        return f"@{self.name} = {self.before}{self.kind} {self.type}{self.after}\n"

    @property
    def is_defined(self) -> bool:
        return not re.search(r"\b(external|extern_weak)\b", self.before)


class Module:
    def __init__(self, text: str) -> None:
        self.functions = {match["name"]: _function(match) for match in _FUNCTION.finditer(text)}
        self.variables = {match["name"]: _variable(match) for match in _VARIABLE.finditer(text)}
        self.rest = _VARIABLE.sub("", _FUNCTION.sub("", text))

    def __str__(self) -> str:
        # A type must be defined before a value has it, and numbered names must come in order.
        parts = [self.rest, *self.variables.values(), *self.functions.values()]
        return "".join(map(str, parts))

    def declare(self, declaration: str) -> None:
        """For a function of the runtime, which the module may know already."""
        name = declaration.partition("@")[2].partition("(")[0]
        if f"@{name}(" not in self.rest:
            self.rest += f"declare {declaration}\n"

    def reached_from(self, name: str) -> set[str]:
        """The names that this function or variable leads to, its own among them."""
        reached = {name}
        unread = [name]
        while unread:
            new = self._mentions.get(unread.pop(), set()) - reached
            reached |= new
            unread += new
        return reached

    def forget_mentions(self) -> None:
        """For whoever adds calls after `reached_from` has been asked."""
        vars(self).pop("_mentions", None)

    @functools.cached_property
    def _mentions(self) -> dict[str, set[str]]:
        texts = {name: each.after for name, each in self.variables.items()}
        texts |= {name: "\n".join(each.lines) for name, each in self.functions.items()}
        mentions = {name: set(GLOBAL.findall(text)) for name, text in texts.items()}
        # The host may hand a kernel any function whose address is taken somewhere.
        taken = set(re.findall(rf"@({NAME})(?![-\w$.(])", "\n".join(texts.values())))
        for name in self.functions:
            if _INDIRECT_CALL.search(texts[name]):
                mentions[name] |= taken & self.functions.keys()
        return mentions


def _function(match: re.Match[str]) -> Function:
    brackets, after = split_first(match["after"])
    parameters = split_commas(brackets[1:-1])
    return Function(match["name"], match["before"], parameters, after, match["body"].splitlines())


def _variable(match: re.Match[str]) -> Variable:
    own_type, after = split_first(match["after"])
    return Variable(match["name"], match["before"], match["kind"], own_type, after)


def _outside_brackets(text: str, wanted: str) -> Iterable[int]:
    """Where the wanted characters stand in no bracket."""
    depth = 0
    for match in re.finditer(r"[][(){}<>, ]", text):
        if match[0] in _OPENERS:
            depth += 1
        elif match[0] in _CLOSERS:
            depth -= 1
        elif depth == 0 and match[0] in wanted:
            yield match.start()


def split_first(text: str) -> tuple[str, str]:
    """The first word or type, with all of its brackets, and then the rest."""
    end = next(iter(_outside_brackets(text, " ,")), len(text))
    space = re.match(r" addrspace\(\d+\)", text[end:])
    if space:
        end += space.end()
    return text[:end], text[end:]


def split_commas(text: str) -> list[str]:
    ends = [*_outside_brackets(text, ","), len(text)]
    starts = [0, *(end + 1 for end in ends)]
    parts = [text[start:end].strip() for start, end in zip(starts, ends, strict=False)]
    return [part for part in parts if part]


def prefixed(prefix: str, name: str) -> str:
    """`name` is as it is written, perhaps in quotes."""
    return f'"{prefix}{name[1:]}' if name.startswith('"') else prefix + name


def suffixed(name: str, suffix: str) -> str:
    return f'{name[:-1]}{suffix}"' if name.startswith('"') else name + suffix


def size_of(own_type: str, integer: str) -> str:
    """A constant that LLVM works out."""
    return f"ptrtoint (ptr getelementptr ({own_type}, ptr null, i32 1) to {integer})"


def string_constant(name: str, text: str, linkage: str = "private unnamed_addr") -> Variable:
    data = text.encode()
    written = "".join(f"\\{byte:02X}" for byte in data)
    return Variable(name, f"{linkage} ", "constant", f"[{len(data)} x i8]", f' c"{written}"')
