"""Reads what a kernel has sent."""

from typing import Any

from .. import compound
from ..errors import Error
from ..manifest import Layout

NULL_STRING = (1 << 64) - 1  # in place of a length


class Reader:
    """Takes values from a message, trusting none of its lengths. Each is padded to eight bytes."""

    def __init__(self, message: bytes | bytearray) -> None:
        self._message = message
        self._position = 0

    def has_more(self) -> bool:
        return self._position < len(self._message)

    def take(self, size: int) -> bytes:
        start = self._position
        self._position += size + -size % 8
        if self._position > len(self._message):
            raise Error("a kernel sent a call that is shorter than it claims")
        return bytes(self._message[start : start + size])

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def sized(self) -> bytes | None:
        size = int.from_bytes(self.take(8), "little")
        return None if size == NULL_STRING else self.take(size)

    def value(self, layout: Layout) -> Any:
        if layout.kind == "string":
            data = self.sized()
            return None if data is None else data.decode(errors="surrogateescape")
        if layout.kind == "bytes":
            return self.sized() or b""
        if layout.kind == "buffer":
            return bytearray(self.sized() or b"")
        return compound.decode(layout, self.take(layout.size))
