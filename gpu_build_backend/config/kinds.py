"""The kinds of value that a key takes. Each has a parser and the JSON schema of what it accepts."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gpu_build_backend.backends import targets
from gpu_build_backend.model.errors import BuildError, did_you_mean

Schema = dict[str, Any]
_STRING: Schema = {"type": "string"}


@dataclass(frozen=True)
class Kind:
    parse: Callable[[Any], Any]
    schema: Schema


@dataclass(frozen=True)
class Source:
    path: str
    targets: tuple[str, ...] = ()
    compiler: str | None = None


@dataclass(frozen=True)
class IncludeDir:
    path: str
    package: str | None = None


def expected(what: str, value: object) -> BuildError:
    return BuildError(f"expected {what}, and got {value!r}.")


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or re.search(r"[\0\r\n]", value):
        raise expected("one line of text", value)
    return value


def _path(value: object) -> str:
    if isinstance(value, str) and re.search(r"[\0-\x1f]", value):
        raise BuildError(
            f"the path {value!r} holds a control character. In double quotes TOML reads a "
            "backslash as an escape: write / instead."
        )
    return _text(value).replace("\\", "/")


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise expected("true or false, without quotes", value)
    return value


def _one_or_many(item: Kind) -> Kind:
    def parse(value: object) -> tuple[Any, ...]:
        return tuple(map(item.parse, value if isinstance(value, list) else [value]))

    return Kind(parse, {"anyOf": [item.schema, {"type": "array", "items": item.schema}]})


def choice(*options: str) -> Kind:
    def parse(value: object) -> str:
        if str(value).lower() not in options:
            hint = did_you_mean(str(value), options)
            raise BuildError(f"expected one of {', '.join(options)}, and got {value!r}.{hint}")
        return str(value).lower()

    return Kind(parse, {"enum": [*options, *(int(each) for each in options if each.isdigit())]})


def _number(prefix: str, *options: int) -> Kind:
    spellings = [f"{start}{option}" for start in (prefix, "") for option in options]
    words = choice(*dict.fromkeys(spellings))
    return Kind(lambda value: int(words.parse(value).removeprefix(prefix)), words.schema)


def _target_words(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    if not all(type(item) in (str, int, float) for item in items):
        raise expected('targets, such as ["nvidia", "amd"]', value)
    words = tuple(targets.words(items))
    if words != (targets.NATIVE,):  # that one is looked up only if a wheel is built
        targets.parse([word for word in words if word != targets.NATIVE])
    return words


def _record(value: dict[str, Any], keys: dict[str, Kind]) -> dict[str, Any]:
    for key in value:
        if key not in keys:
            raise BuildError(f"unknown key {key!r}.{did_you_mean(key, keys)}")
    if "path" not in value:
        raise expected("a table with a path", value)
    return {key: keys[key].parse(item) for key, item in value.items()}


def _path_or_table(make: Callable[..., object], **extra: Kind) -> Kind:
    keys = {"path": Kind(_path, _STRING), **extra}
    table = {
        "type": "object",
        "required": ["path"],
        "additionalProperties": False,
        "properties": {key: kind.schema for key, kind in keys.items()},
    }

    def parse(value: object) -> object:
        given = value if isinstance(value, dict) else {"path": value}
        return make(**_record(given, keys))

    return Kind(parse, {"anyOf": [_STRING, table]})


def _table(item: Callable[[Any], str], schema: Schema, key_pattern: str) -> Kind:
    def parse(value: object) -> dict[str, str]:
        if not isinstance(value, dict):
            raise expected('a table, such as { name = "value" }', value)
        for key in value:
            if not re.fullmatch(key_pattern, key):
                raise expected("a name of letters, digits and underscores", key)
        return {key: item(each) for key, each in value.items()}

    return Kind(parse, {"type": "object", "additionalProperties": schema})


def _macro(value: object) -> str:
    if isinstance(value, bool):
        return "1" if value else "0"
    if isinstance(value, int | float):
        return str(value)
    return "" if value == "" else _text(value)


def _expression(value: object) -> str:
    text = _text(value)
    if re.search(r"[;#\\]|//|/\*", text):
        raise expected('a template expression, such as "scale<float>"', value)
    return text


def _flags(value: object) -> tuple[str, ...]:
    if isinstance(value, list):
        return tuple(map(_text, value))
    try:
        return tuple(shlex.split(_text(value))) if value != "" else ()
    except ValueError as error:
        raise BuildError(f"{value!r} cannot be split into flags: {error}.") from None


def _matching(pattern: str, what: str) -> Kind:
    def parse(value: object) -> str:
        if not re.fullmatch(pattern, str(value)):
            raise expected(what, value)
        return str(value)

    return Kind(parse, {"type": ["string", "number"], "pattern": f"^{pattern}$"})


_TARGET: Schema = {"type": ["string", "number"]}
PATH = Kind(_path, _STRING)
EXPRESSION = Kind(_expression, _STRING)
NAMES = _one_or_many(Kind(_text, _STRING))
FLAG = Kind(_flag, {"type": "boolean"})
TARGETS = Kind(_target_words, {"anyOf": [_TARGET, {"type": "array", "items": _TARGET}]})
COMPILER = choice("auto", "nvrtc", "nvcc")
SOURCES = _one_or_many(_path_or_table(Source, targets=TARGETS, compiler=COMPILER))
INCLUDE_DIRS = _one_or_many(_path_or_table(IncludeDir, package=Kind(_text, _STRING)))
DEFINES = _table(_macro, {"type": ["string", "number", "boolean"]}, r"[A-Za-z_]\w*(\([\w, .]*\))?")
INSTANCES = _table(_expression, _STRING, r"[A-Za-z_][A-Za-z0-9_]*")
FLAGS = Kind(_flags, {"anyOf": [_STRING, {"type": "array", "items": _STRING}]})
STD = _number("c++", 11, 14, 17, 20)
SM = _number("sm_", 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121)
OPT_LEVEL = _number("", 0, 1, 2, 3)
PTX_VERSION = _matching(r"[6-9]\.[0-9]", 'a PTX version, such as "8.0"')
HEADER = _matching(r"[A-Za-z_][A-Za-z0-9_]*\.h", 'a file name, such as "kernels.h"')
BACKEND = _matching(r"\w+(\.\w+)*(:\w+(\.\w+)*)?", 'a backend, such as "hatchling.build"')
