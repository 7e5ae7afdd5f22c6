"""A unit of work for a compiler, and its result. Both are plain data, which can travel."""

from __future__ import annotations

from typing import Any

import msgspec

from gpu_build_backend.model.binary import Behaviour, Binary, Description, Effect
from gpu_build_backend.model.manifest import Number
from gpu_build_backend.model.target import Target
from gpu_build_backend.model.triton import CompiledVariant


class Instance(msgspec.Struct, frozen=True):
    """A kernel that a source has only when it is asked for."""

    name: str
    expression: str
    source: str
    table: str = ""  # the name of the table that asks for it, if one does
    # Each variable with its value, where the compiler must tell the order of the template's arguments.
    arguments: tuple[tuple[str, str], ...] = ()


class Constant(msgspec.Struct, frozen=True):
    """A value that the compiler is asked for."""

    kernel: str
    name: str
    expression: str
    source: str


class Job(msgspec.Struct):
    """Holds all of its inputs."""

    label: str
    sources: tuple[str, ...]
    targets: tuple[Target, ...]  # these share one run of the compiler's front end
    files: dict[str, bytes]  # by path from the project's folder
    options: dict[str, Any]  # those that its tool reads, and no others
    instances: tuple[Instance, ...] = ()
    constants: tuple[Constant, ...] = ()
    is_shard: bool = False  # then only its instances are wanted, and no other kernel
    describe: bool = True  # whether the result must have the kernels' signatures
    # With these, a path with a link or a `..` in it leads where it does in the project.
    links: dict[str, str] = {}  # both ends by path from the project's folder
    folders: tuple[str, ...] = ()  # they must exist even if they hold no file


class Output(msgspec.Struct):
    """One image."""

    data: bytes
    toolchain: str
    binary: Binary
    vendor: str | None  # None for code that serves every vendor
    has_local_paths: bool = False  # as in Result
    behaviours: dict[str, Behaviour] = {}  # by each kernel's symbol, where the tool can tell


class Notice(msgspec.Struct, frozen=True, order=True):
    """Words that a licence wants distributed with the code that an image takes from a library."""

    component: str
    text: str


class Result(msgspec.Struct):
    outputs: list[Output] = []
    description: Description | None = None
    instances: dict[str, str] = {}  # Python name to symbol
    constants: dict[str, dict[str, Number]] = {}  # by kernel, then by name
    # Symbols of variables that may change, and that the images do not show.
    hidden_variables: list[str] = []
    effects: dict[str, Effect] | None = None  # by each kernel's symbol, where the tool can tell
    # The most that each kernel does on a GPU for which this build has no image.
    effects_on_other_gpus: dict[str, Effect] = {}
    triton: CompiledVariant | None = None  # in place of a description
    notices: list[Notice] = []
    warnings: str = ""
    files: dict[str, bytes] = {}  # whatever is not an image, such as intermediates
    # What the job does not hold and the compiler read or looked for: engine/outside.py's states,
    # by engine/places.py's names.
    outside: dict[bytes, bytes] = {}
    refusal: str = ""  # why the tool leaves the job to its task's fallback
    wanted: list[
        str
    ] = []  # the names of a withheld file that the compiler read. Then it has no more
    has_local_paths: bool = False  # of the machine that made it, so it goes to no remote cache

    def note_behaviours(self, behaviours: dict[str, Behaviour]) -> None:
        """Record what the kernels do in all the images so far, which come from the same code."""
        for output in self.outputs:
            output.behaviours = behaviours
