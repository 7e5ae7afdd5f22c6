"""C's printf, over the tagged values that gpu::print sends.

Each conversion is checked and rebuilt here, so the C library never sees the device's text.
"""

import ctypes
import re
import struct
import sys
from typing import Any

from ..errors import Error
from .messages import Reader

MAX_WIDTH = 1 << 20
NO_PRECISION = -1
FLOAT_LETTERS = b"fFeEgGaA"
LETTERS = FLOAT_LETTERS + b"diuoxXcsp"
_CONVERSION = re.compile(rb"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|z|j|t|L)?(.?)", re.DOTALL)
_BYTES_OF_LENGTH = {b"hh": 1, b"h": 2, None: 4}
# Options of Windows' C library: the standard's return value, and its rounding.
STANDARD_BEHAVIOUR = 0x2 | 0x20

_library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)


def _snprintf(out: Any, size: int, form: bytes, *values: Any) -> int:
    if sys.platform == "win32":
        # There snprintf is inline code around this function, whose va_list has a word for each value.
        listed = b"".join(map(bytes, values))
        options = ctypes.c_uint64(STANDARD_BEHAVIOUR)
        function = _library["__stdio_common_vsprintf"]
        return int(function(options, out, ctypes.c_size_t(size), form, None, listed))
    return int(_library.snprintf(out, ctypes.c_size_t(size), form, *values))


def render(form: bytes, reader: Reader) -> bytes:
    return _CONVERSION.sub(lambda match: _Conversion(match, reader).render(), form)


class _Conversion:
    def __init__(self, match: re.Match[bytes], reader: Reader) -> None:
        self._match = match
        self._reader = reader

    def render(self) -> bytes:
        flags, width_text, precision_text, length, letter = self._match.groups()
        if letter == b"%":
            return b"%"
        width = self._number(width_text)
        precision = NO_PRECISION if precision_text is None else self._number(precision_text)
        if not letter or letter not in LETTERS or max(abs(width), precision) > MAX_WIDTH:
            raise self._fault("is not supported")
        value = self._value(length, letter)
        if letter in b"diuoxX":
            letter = b"ll" + letter
        rebuilt = (
            b"%" + flags + b"*.*" + letter,
            ctypes.c_int64(width),
            ctypes.c_int64(precision),
            value,
        )
        out = ctypes.create_string_buffer(_snprintf(None, 0, *rebuilt) + 1)
        _snprintf(out, len(out), *rebuilt)
        return out.raw[:-1]

    def _number(self, text: bytes) -> int:
        if text != b"*":
            return int(text[:9] or 0)
        word, _ = self._take(b"i")
        return int.from_bytes(word[:4], "little", signed=True)

    def _value(self, length: bytes | None, letter: bytes) -> object:
        if letter in FLOAT_LETTERS:
            word, _ = self._take(b"f")
            return ctypes.c_double(*struct.unpack("<d", word))
        if letter == b"s":
            _, text = self._take(b"s")
            return ctypes.c_char_p(b"(null)" if text is None else text)
        word, _ = self._take(b"is" if letter == b"p" else b"i")
        if letter != b"p":
            word = word[: _BYTES_OF_LENGTH.get(length, 8)]
        return ctypes.c_int64(int.from_bytes(word, "little", signed=letter in b"di"))

    def _take(self, tags: bytes) -> tuple[bytes, bytes | None]:
        """Return the next argument's eight bytes, and its text if it is a string."""
        tag = self._reader.take(1) if self._reader.has_more() else b"?"
        if tag not in tags:
            raise self._fault("has no argument of its type")
        word = self._reader.take(8)
        return word, self._reader.sized() if tag == b"s" else None

    def _fault(self, problem: str) -> Error:
        return Error(f"in the format {self._match.string!r}, {self._match[0]!r} {problem}")
