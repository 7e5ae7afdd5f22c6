"""Compiles the shim's native launcher against Python's stable ABI."""

from __future__ import annotations

import platform
import sysconfig
from pathlib import Path

from packaging.tags import Tag

from gpu_build_backend import shim
from gpu_build_backend.backends import host
from gpu_build_backend.engine.job import Job, Result
from gpu_build_backend.engine.tool import Needs, Task, Tool
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.options import Options

FOLDER = shim.TEMPLATES / "wheel/launcher"
SOURCE = "module.c"
OUTPUT = "_native.abi3.so"


def is_possible() -> bool:
    """A free-threaded Python has no stable ABI, and the launcher's state relies on the GIL."""
    return not sysconfig.get_config_var("Py_GIL_DISABLED")


def has_headers() -> bool:
    return (_headers() / "Python.h").exists()


def _headers() -> Path:
    return Path(sysconfig.get_paths()["include"])


def task(system: bool) -> Task:
    # A worker may have another Python, and so other headers.
    tool = Tool("cc", build, frozenset({"system"}), _needs, stays_here=True)
    files = {path.name: path.read_bytes() for path in sorted(FOLDER.glob("*.[ch]"))}
    options = tool.select(Options(system=system))
    return Task(tool, Job("the native launcher", (SOURCE,), (), files, options))


def tags() -> list[Tag]:
    """Those of a wheel that has the launcher."""
    machine = platform.machine()
    musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
    systems = ["linux"] if musl else ["manylinux2014", "manylinux_2_17"]
    return [Tag("cp310", "abi3", f"{system}_{machine}") for system in systems]


def _needs(options: Options) -> Needs:
    if options.system:
        return Needs(
            programs=(host.compiler(),),
            unset=host.COMPILER_VARIABLES,
            chosen_by=host.COMPILER_NAMED_BY,
        )
    return Needs(packages=(host.ZIG,), unset=host.COMPILER_VARIABLES)


def build(space: Workspace) -> Result:
    headers = _headers()
    if not has_headers():
        raise BuildError(
            f'launcher = "native" needs Python.h, which is not in {headers}. Install your '
            "distribution's python3-dev package."
        )
    flags = ["-O2", "-fPIC", "-fno-plt", "-fno-stack-protector", "-fno-strict-aliasing", "-DNDEBUG"]
    flags.append(f"-I{space.link('py', headers)}")
    if space.options.system:
        space.run("cc", host.compiler(), "-x", "c", *flags, "-shared", SOURCE, "-o", OUTPUT)
    else:
        _build_with_zig(space, flags, headers)
    return Result(files={OUTPUT: Path(OUTPUT).read_bytes()})


def _build_with_zig(space: Workspace, flags: list[str], headers: Path) -> None:
    machine = platform.machine()
    library = space.link("zig", host.ZIG.locate() / "lib")
    # It calls no C library function but memcpy and memset, so any libc's headers serve.
    folders = ["include", f"libc/include/{machine}-linux-musl", "libc/include/generic-musl"]
    clang = [*host.zig("clang"), *flags, "-nostdinc"]
    clang += [f"-isystem{library}/{folder}" for folder in folders]
    clang += [f"--target={machine}-linux-gnu", "-idirafter", headers.parent]
    link = [*host.zig("ld.lld"), "-shared", "--strip-all"]
    space.run("clang", *clang, "-c", SOURCE, "-o", "native.o")
    # An empty stand-in, so that the library names glibc as the one that it runs with.
    space.run("clang", *clang, "-c", "-xc", "/dev/null", "-o", "empty.o")
    space.run("lld", *link, "-soname", "libc.so.6", "empty.o", "-o", "libc.so")
    space.run("lld", *link, "native.o", "libc.so", "-o", OUTPUT)
