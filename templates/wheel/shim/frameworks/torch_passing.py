"""Finds what the dispatcher has passed to an operator, after rules that may replace arguments."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any


class _Thread(threading.local):
    calls: list[tuple[object, Sequence[Any]]] | None = None


_thread = _Thread()


def note_arguments(owner: object, args: Sequence[Any]) -> None:
    """Record what the real or fake version of an operator was given."""
    if _thread.calls is not None:
        _thread.calls.append((owner, args))


def passed_on(
    owner: object, run: Callable[..., Any], args: Sequence[Any]
) -> tuple[Any, Sequence[Any]]:
    """Return what `run` returns, and the arguments that `owner` has got last meanwhile, if any."""
    outer = _thread.calls
    calls = _thread.calls = []
    try:
        returned = run(*args)
    finally:
        _thread.calls = outer
    if outer is not None:
        outer += calls
    return returned, next((given for each, given in reversed(calls) if each is owner), ())
