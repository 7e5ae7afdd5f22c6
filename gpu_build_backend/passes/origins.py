"""What a value may have been computed from, and what a piece of private memory may hold."""

from __future__ import annotations

from typing import NamedTuple

from gpu_build_backend.model.binary import WORD_BYTES

_MOST_PLACES = 4  # beyond this many, a value's offsets are forgotten, so that a loop ends


class Place(NamedTuple):
    memory: Memory
    offset: int | None  # None for any


class Origins(NamedTuple):
    """The origins of a value. A root, such as a kernel's parameter, is one bit of the four masks.

    A root in any mask may be what the value points into. It is certainly the value's base, on some
    path, if it is only in `exact`.
    """

    exact: int = 0  # the value is the root plus an offset
    mixed: int = 0  # the root went through arithmetic that moved none of its bits down
    shifted: int = 0  # and through one short shift to the right
    scrambled: int = 0
    places: frozenset[Place] = frozenset()

    @property
    def roots(self) -> int:
        return self.exact | self.mixed | self.shifted | self.scrambled

    @property
    def bases(self) -> int:
        return self.exact & ~(self.mixed | self.shifted | self.scrambled)

    def joined(self, other: Origins) -> Origins:
        if self is NONE or self is other:
            return other
        if other is NONE:
            return self
        return Origins(
            self.exact | other.exact,
            self.mixed | other.mixed,
            self.shifted | other.shifted,
            self.scrambled | other.scrambled,
            _joined(self.places, other.places),
        )

    def moved(self, offset: int | None) -> Origins:
        if not self.places or offset == 0:
            return self
        return self._replace(places=_moved(self.places, offset))

    def after_arithmetic(self) -> Origins:
        mixed = self.exact | self.mixed
        return Origins(0, mixed, self.shifted, self.scrambled, _moved(self.places, None))

    def after_short_shift(self) -> Origins:
        shifted = self.exact | self.mixed
        return Origins(0, 0, shifted, self.shifted | self.scrambled, _moved(self.places, None))

    def low_bits(self) -> Origins:
        """Return the origins of the value's lowest bits. Those of an address lead nowhere."""
        return Origins(scrambled=self.scrambled, places=_moved(self.places, None))

    def uncertain(self) -> Origins:
        return Origins(scrambled=self.roots, places=self.places)

    def after_anything(self) -> Origins:
        return Origins(scrambled=self.roots, places=_moved(self.places, None))


NONE = Origins()


def _moved(places: frozenset[Place], offset: int | None) -> frozenset[Place]:
    if not places:
        return places
    return frozenset(
        Place(memory, None if offset is None or start is None else start + offset)
        for memory, start in places
    )


def _joined(first: frozenset[Place], second: frozenset[Place]) -> frozenset[Place]:
    if second <= first:
        return first
    both = first | second
    kept = frozenset(
        each for each in both if each.offset is None or Place(each.memory, None) not in both
    )
    return kept if len(kept) <= _MOST_PLACES else _moved(kept, None)


class Memory:
    """A local variable, a parameter, or all of shared memory, with all that it ever holds."""

    def __init__(self) -> None:
        self.everything = NONE
        self._words: dict[int, Origins] = {}
        self._anywhere = NONE  # what was stored at an offset that is not known

    def address(self, offset: int | None = 0) -> Origins:
        return Origins(places=frozenset([Place(self, offset)]))

    def load(self, offset: int | None, size: int) -> Origins:
        if self.everything is NONE:
            return NONE
        if offset is None:
            found = self.everything
            return found.uncertain() if size == WORD_BYTES else found.after_anything()
        found = self._anywhere
        for word in _words(offset, size):
            found = found.joined(self._words.get(word, NONE))
        return found if _is_a_word(offset, size) else found.after_anything()

    def store(self, offset: int | None, size: int, value: Origins) -> bool:
        """Add the value to the contents, and return whether they have grown."""
        if offset is None:
            value = value.after_anything()
            before = [self._anywhere]
            self._anywhere = self._anywhere.joined(value)
            after = [self._anywhere]
        else:
            if not _is_a_word(offset, size):
                value = value.after_anything()
            words = _words(offset, size)
            before = [self._words.get(word, NONE) for word in words]
            after = [each.joined(value) for each in before]
            self._words.update(zip(words, after, strict=True))
        self.everything = self.everything.joined(value)
        return after != before


def _is_a_word(offset: int, size: int) -> bool:
    return size == WORD_BYTES and offset % WORD_BYTES == 0


def _words(offset: int, size: int) -> range:
    return range(offset // WORD_BYTES, (offset + size - 1) // WORD_BYTES + 1)
