"""What an image is built for."""

from __future__ import annotations

import msgspec


class Target(msgspec.Struct, frozen=True):
    """Only its vendor's code looks inside the name. backends/targets.py makes these from text."""

    vendor: str  # a key of the table of vendors
    name: str  # in its one canonical spelling, as the manifest has it

    def __str__(self) -> str:
        return self.name


def listed(targets: tuple[Target, ...] | list[Target]) -> str:
    """For a message."""
    return ", ".join(target.name for target in targets)
