"""The one probe for the private names of other libraries.

A wheel's shim never changes, and those libraries do. So a private name may only save time: its
caller must do the same through the public API when this finds nothing.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from operator import attrgetter
from typing import Any

SWITCH = "GPU_BUILD_SHORT_CUTS"  # 0 turns them all off


def find(owner: object, path: str, works: Callable[[Any], object]) -> Any:
    """Return the attribute at a dotted path, or None unless `works` confirms what it does."""
    if os.environ.get(SWITCH) == "0":
        return None
    try:
        found = attrgetter(path)(owner)
        return found if works(found) else None
    except Exception:  # it is gone, or has another signature
        return None
