"""Reads what a Rust file asks for, from its tokens: modules, other files and variables."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<comment>//[^\n]*|/\*.*?\*/)
    |[bc]?r(?P<fence>\#*)"(?P<raw>.*?)"(?P=fence)
    |[bc]?"(?P<quoted>(?:\\.|[^"\\])*)"
    |'(?:\\.[^']*|[^'\\])'
    |(?:r\#)?(?P<word>\w+)
    |\S""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:x(?P<hex>[0-7][0-9a-fA-F])|\n\s*|(?P<character>.))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "0": "\0"}
_OPENING = ("(", "[", "{")
_CLOSING = (")", "]", "}")


class Token(NamedTuple):
    text: str  # for a string, its value without quotes and escapes
    is_string: bool = False


@dataclass
class Wants:
    modules: list[str] = field(default_factory=list)
    code_files: list[str] = field(default_factory=list)
    data_files: list[str] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)
    computes_variables: bool = False  # whether a macro computes some variable's name
    words: set[str] = field(default_factory=set)  # all of its names and strings


def read(text: bytes) -> Wants:
    tokens = list(_tokens(os.fsdecode(text)))
    wants = Wants(words={token.text for token in tokens})
    for index, (first, second, third) in enumerate(
        zip(tokens, tokens[1:], tokens[2:], strict=False)
    ):
        if first == Token("mod") and third == Token(";"):
            wants.modules.append(second.text)
        elif (first, second) == (Token("path"), Token("=")) and third.is_string:
            wants.code_files.append(third.text)
        elif second == Token("!") and third.text in _OPENING:
            _add_call(wants, first.text, _Expression(tokens, index + 3))
    return wants


def _add_call(wants: Wants, macro: str, argument: _Expression) -> None:
    if macro in ("env", "option_env"):
        if name := argument.value():
            wants.variables.add(name)
        else:
            wants.computes_variables = True
    elif macro == "include" and (path := argument.value()):
        wants.code_files.append(path)
    elif macro in ("include_str", "include_bytes") and (path := argument.value()):
        wants.data_files.append(path)


class _Expression:
    """Evaluates a string that is written out, or made with concat! and env!."""

    def __init__(self, tokens: list[Token], start: int) -> None:
        self._tokens = tokens
        self._next = start

    def value(self) -> str | None:
        first = self._take()
        if first.is_string:
            return first.text
        if first.text not in ("concat", "env") or self._take() != Token("!"):
            return None
        arguments = self._arguments()
        if not arguments:
            return None
        return "".join(arguments) if first.text == "concat" else os.environ.get(arguments[0])

    def _arguments(self) -> list[str] | None:
        self._take()  # the opening bracket
        arguments = []
        while self._peek() not in map(Token, _CLOSING):
            argument = self.value()
            if argument is None:
                return None
            arguments.append(argument)
            if self._peek() == Token(","):
                self._take()
        self._take()
        return arguments

    def _peek(self) -> Token:
        return self._tokens[self._next] if self._next < len(self._tokens) else Token("")

    def _take(self) -> Token:
        token = self._peek()
        self._next += 1
        return token


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        if match["raw"] is not None:
            yield Token(match["raw"], is_string=True)
        elif match["quoted"] is not None:
            yield Token(_ESCAPE.sub(_unescaped, match["quoted"]), is_string=True)
        elif not match["comment"]:
            yield Token(match["word"] or match[0])


def _unescaped(match: re.Match[str]) -> str:
    if match["hex"]:
        return chr(int(match["hex"], 16))
    character = match["character"] or ""  # there is none where a line is continued
    return _CONTROLS.get(character, character)
