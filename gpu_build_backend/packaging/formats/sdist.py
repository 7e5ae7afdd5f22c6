"""Adds files to the inner backend's sdist, and takes the builder's traces out of its headers."""

from __future__ import annotations

import gzip
import posixpath
import tarfile
from pathlib import Path

from gpu_build_backend.packaging.formats import output


def names(archive: Path) -> set[str]:
    """Return the paths of its members from the top folder."""
    with tarfile.open(archive) as source:
        return {name.partition("/")[2] for name in source.getnames()}


def extend(inner: Path, files: dict[str, Path], links: dict[str, str], folder: Path) -> Path:
    """Copy the inner sdist to `folder` with `files` and `links` added, and return its path.

    They replace the inner backend's own copies, which may be of an older commit. Both ends of a
    link are paths from the top folder.
    """
    epoch = output.source_date_epoch()
    with (
        tarfile.open(inner) as source,
        output.creating(folder / inner.name) as file,
        gzip.GzipFile("", "wb", fileobj=file, mtime=epoch or 0) as compressed,
        tarfile.open(fileobj=compressed, mode="w", format=tarfile.PAX_FORMAT) as target,
    ):
        listed = [member for member in source if not member.isdir()]
        top = listed[0].name.split("/")[0]
        added = {f"{top}/{name}": path for name, path in files.items()}
        linked = {f"{top}/{name}": f"{top}/{end}" for name, end in links.items()}
        members = {_past_links(member.name, linked): member for member in listed}
        for name in sorted(members.keys() | added.keys() | linked.keys()):
            if name in linked:
                header = _header(name, 0o777, listed[0].mtime, epoch)
                header.type = tarfile.SYMTYPE
                header.linkname = posixpath.relpath(linked[name], posixpath.dirname(name))
                target.addfile(header)
                continue
            if name in added:
                status = added[name].stat()
                header = _header(name, status.st_mode, status.st_mtime, epoch)
                header.size = status.st_size
                with added[name].open("rb") as content:
                    target.addfile(header, content)
                continue
            old = members[name]
            if old.issym() and any(other.startswith(f"{name}/") for other in added | linked):
                continue  # a linked folder whose files are now held themselves
            header = _header(name, old.mode, old.mtime, epoch)
            header.size = old.size
            header.type = old.type
            header.linkname = old.linkname
            target.addfile(header, source.extractfile(old) if header.isfile() else None)
    return folder / inner.name


def _past_links(name: str, links: dict[str, str]) -> str:
    """Return a member's path with the linked folders in it resolved.

    What the inner backend has copied from a linked folder belongs where the link leads.
    """
    place, *folders, file = name.split("/")
    for part in folders:
        place = links.get(f"{place}/{part}", f"{place}/{part}")
    return f"{place}/{file}"


def _header(name: str, mode: int, modified: float, epoch: int | None) -> tarfile.TarInfo:
    header = tarfile.TarInfo(name)
    header.mode = output.plain_mode(mode)
    header.mtime = int(modified) if epoch is None else epoch
    return header
