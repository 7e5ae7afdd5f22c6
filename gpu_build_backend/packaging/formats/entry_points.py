"""Adds an entry point to those that the inner backend wrote."""

from __future__ import annotations

import configparser
import re


def named(text: str, group: str, name: str) -> str | None:
    parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    parser.read_string(text)
    return parser.get(group, name, fallback=None)


def with_added(text: str, group: str, name: str, value: str) -> str:
    """Return the text of entry_points.txt with one more entry point, and the rest unchanged."""
    heading = f"[{group}]"
    line = f"{name} = {value}"
    if found := re.search(rf"(?m)^{re.escape(heading)}", text):
        return f"{text[: found.end()]}\n{line}{text[found.end() :]}"
    return f"{text}\n{heading}\n{line}\n".lstrip("\n")
