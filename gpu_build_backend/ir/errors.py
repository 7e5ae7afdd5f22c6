"""The error for IR that is not understood."""

from __future__ import annotations


class Unsupported(Exception):
    """The parser or a pass has met something that it must not pass over.

    `what` names it, `word` is how the IR spells it, and `place` is its file and line if known.
    """

    def __init__(self, what: str, word: str = "", place: str = "") -> None:
        super().__init__(f"{place}: {what}" if place else what)
        self.what = what
        self.word = word
        self.place = place
