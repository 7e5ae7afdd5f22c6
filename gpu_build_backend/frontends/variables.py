"""The environment variables that a source reads while it is compiled.

Their values travel as one more file of the job, and so are part of its cache key.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping

Values = dict[str, str | None]  # None for a variable that is not set
_FILE = ".gpu-build/variables.json"


def as_files(names: Iterable[str]) -> dict[str, bytes]:
    values = {name: os.environ.get(name) for name in sorted(names)}
    return {_FILE: json.dumps(values).encode()} if values else {}


def recorded_in(files: Mapping[str, bytes]) -> Values:
    values: Values = json.loads(files.get(_FILE, b"{}"))
    return values
