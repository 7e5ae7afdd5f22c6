"""Adds files to the inner backend's sdist, and takes the builder's traces out of its headers."""

from __future__ import annotations

import gzip
import tarfile
from pathlib import Path

from gpu_build_backend.dist import output


def extend(inner: Path, files: dict[str, Path], folder: Path) -> Path:
    """`files` replace the inner backend's own copies, which may be of an older commit."""
    epoch = output.source_date_epoch()
    with (
        tarfile.open(inner) as source,
        output.creating(folder / inner.name) as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=epoch or 0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as target,
    ):
        members = {member.name: member for member in source if not member.isdir()}
        top = next(iter(members)).split("/")[0]
        added = {f"{top}/{name}": path for name, path in files.items()}
        for name in sorted(members.keys() | added.keys()):
            info = tarfile.TarInfo(name)
            if name in added:
                status = added[name].stat()
                info.size, mode, modified = status.st_size, status.st_mode, status.st_mtime
            else:
                old = members[name]
                if old.issym() and any(other.startswith(f"{name}/") for other in added):
                    continue  # a linked folder whose files are now held themselves
                info.size, info.type, info.linkname = old.size, old.type, old.linkname
                mode, modified = old.mode, old.mtime
            info.mode = 0o755 if mode & 0o100 else 0o644
            info.mtime = int(modified) if epoch is None else epoch
            if name in added:
                with added[name].open("rb") as content:
                    target.addfile(info, content)
            else:
                target.addfile(info, source.extractfile(name) if info.isfile() else None)
    return folder / inner.name
