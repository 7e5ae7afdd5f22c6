"""gpu-build cache."""

from __future__ import annotations

import argparse

from gpu_build_backend.cli import Report
from gpu_build_backend.config import overrides


def run(options: argparse.Namespace) -> Report:
    cache = overrides.run_settings(overrides.collect(None)).cache
    if options.action == "clear":
        cache.clear()
    sizes = [size for _, _, size in cache.entries()]
    folder = cache.folder and str(cache.folder)
    data = {"folder": folder, "entries": len(sizes), "bytes": sum(sizes), "limit": cache.limit}
    text = f"{folder}: {len(sizes)} entries, {sum(sizes):,} of at most {cache.limit:,} bytes"
    failed = options.action == "clear" and bool(sizes)
    text += ". They could not be removed: check the folder's permissions." * failed
    return Report(data, text if folder else "The cache is off.", int(failed))
