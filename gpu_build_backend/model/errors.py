"""The one error that users see, and how messages reach them."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Iterable


class BuildError(Exception):
    """A fault in the input or the machine. Its text names the cause and hints at the fix."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that suggests the nearest choice, with a leading space, or ""."""
    nearest = difflib.get_close_matches(word.lower().replace("_", "-"), list(choices), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def warn(message: str) -> None:
    say(f"gpu-build: warning: {message}")
