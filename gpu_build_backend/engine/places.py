"""Keeps the paths of one machine out of the results that machines share.

A result names a file outside its job from a place that every machine can find for itself, such as
the folder in which its compiler is installed: `{program0}/include/c++/14/vector`. So the machine
that uses the result checks its own copy of that file.
"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec

from gpu_build_backend.engine import outside, programs
from gpu_build_backend.engine.job import Result
from gpu_build_backend.engine.packages import MissingCompiler
from gpu_build_backend.engine.tool import Needs, Task

Places = dict[bytes, bytes]  # folders of this machine, by their names in a result

# Every Linux system has these, so they say nothing of one machine.
_SYSTEM_FOLDERS = ("/usr", "/lib", "/lib64", "/bin", "/include")
_SYSTEM_HEADERS = (b"/usr/include/", b"/usr/local/include/", b"/usr/lib/gcc/")
_HOME = b"{home}"
_ABSOLUTE_PATH = re.compile(r"""(?:^|[\s,:="'<@])(?:-[\w+-]+)?(/[^\s,:="'>]+)""")


def of(task: Task) -> Places:
    """Return this machine's places for a task. A compiler that it lacks has none."""
    try:
        needs = task.needs()
    except MissingCompiler:
        needs = Needs()
    folders = {"home": os.path.expanduser("~")}
    folders |= {f"system{index}": folder for index, folder in enumerate(_SYSTEM_FOLDERS)}
    folders |= {f"given{index}": path for index, path in enumerate(_given_paths(task, needs))}
    for index, program in enumerate(needs.programs):
        folders[f"program{index}"] = str(program.absolute().parent.parent)
        folders[f"real-program{index}"] = str(program.resolve().parent.parent)
    for package in needs.packages:
        if package.installed():
            site = package.locate().parents[len(Path(package.folder).parts) - 1]
            folders[package.distribution] = str(site)
            folders[f"real-{package.distribution}"] = str(site.resolve())
    return {
        f"{{{name}}}".encode(): os.fsencode(folder).rstrip(b"/") for name, folder in folders.items()
    }


def _given_paths(task: Task, needs: Needs) -> Iterator[str]:
    """Yield the absolute paths that the cache key covers, which any user of the result has too."""
    texts = [os.fsdecode(programs.identity(program)[1]) for program in needs.programs]
    for value in task.job.options.values():
        if isinstance(value, tuple | list):
            texts += [each for each in value if isinstance(each, str)]
    for text in texts:
        for path in map(Path, _ABSOLUTE_PATH.findall(text)):
            # A wrapper script names the compiler, whose headers are beside its bin folder.
            yield str(path.parent.parent if path.parent.name == "bin" else path)
    yield from sorted({os.path.dirname(name) for name in task.job.files if os.path.isabs(name)})


def name_of(path: bytes, places: Places) -> bytes:
    """Return the path from the nearest place, or the path itself where it has none."""
    around = [name for name, folder in places.items() if folder and _is_in(path, folder)]
    nearest = max(around, key=lambda name: len(places[name]), default=_HOME)
    # The way from a home folder is as personal as the folder.
    return path if nearest == _HOME else nearest + path.removeprefix(places[nearest])


def path_of(name: bytes, places: Places) -> bytes | None:
    """Return this machine's path for a name, or None if it lacks that place."""
    if name.startswith(b"/"):
        return name
    place, slash, rest = name.partition(b"/")
    return places[place] + slash + rest if place in places else None


def _is_in(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder + b"/")


def states(
    task: Task, names: Iterable[bytes], state: Callable[[bytes], bytes] = outside.state
) -> dict[bytes, bytes]:
    """Return the state that each of these files has on this machine."""
    places = of(task)
    paths = {name: path_of(name, places) for name in names}
    return {name: state(path) if path else outside.ABSENT for name, path in paths.items()}


def with_paths(task: Task, result: Result) -> Result:
    """Return the result with this machine's paths for the files outside its job."""
    if not result.outside:
        return result
    places = of(task)
    paths = {path_of(name, places): state for name, state in result.outside.items()}
    found = {path: state for path, state in paths.items() if path}
    return msgspec.structs.replace(result, outside=found)


def make_portable(result: Result, places: Places, scratch: Path) -> None:
    """Name the outside files from their places, and mark whatever still holds a local path.

    An image or an intermediate may hold one in its line tables or in a string, which must stay.
    """
    result.outside = {name_of(path, places): state for path, state in result.outside.items()}
    folders = {*places.values(), os.fsencode(scratch), os.fsencode(sys.prefix)}
    folders -= {b"", b"/usr/local", *map(os.fsencode, _SYSTEM_FOLDERS)}
    folders = {folder for folder in folders if not (folder + b"/").startswith(_SYSTEM_HEADERS)}
    # One short word, such as /opt, may be part of anything.
    local = [folder if folder.count(b"/") > 1 else folder + b"/" for folder in folders]

    def has_local_path(data: bytes) -> bool:
        return any(start in data for start in local)

    for output in result.outputs:
        output.has_local_paths = has_local_path(output.data)
    has_no_place = any(name.startswith(b"/") for name in result.outside)
    lasting = msgspec.msgpack.encode(msgspec.structs.replace(result, warnings=""))
    result.has_local_paths = has_no_place or has_local_path(lasting)
