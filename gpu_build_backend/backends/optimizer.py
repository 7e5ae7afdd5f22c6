"""Runs LLVM over modules of IR, through clang."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpu_build_backend import ir
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.model.binary import Behaviour
from gpu_build_backend.passes import effects

NO_PASSES = ("-Xclang", "-disable-llvm-passes")


def write(name: str, text: str) -> str:
    """Write IR into the job's scratch folder, and return its path."""
    path = f".out/{name}.ll"
    Path(path).write_text(text, encoding="utf-8")
    return path


@contextlib.contextmanager
def refusing_the_unknown(space: Workspace) -> Iterator[None]:
    """Turn what the parser or a pass refuses into the job's failure."""
    try:
        yield
    except ir.Unsupported as error:
        place = f"{error.place}: " if error.place else ""
        raise space.failure("the backend", f"{place}It uses {error.what}.") from None


@dataclass(frozen=True)
class Optimizer:
    space: Workspace
    clang: Sequence[str | Path]  # with the flags of one target

    def run(self, modules: Sequence[ir.Module], *flags: str) -> str:
        """Link the modules, run the passes that the flags choose, and return the text."""
        first, *others = [write(f"part{n}", ir.text_of(each)) for n, each in enumerate(modules)]
        command = [*self.clang, "-w", *flags, "-emit-llvm"]
        linked = []
        for part in others:
            self.space.run("clang", *command, *NO_PASSES, "-c", part, "-o", f"{part}.bc")
            linked += ["-Xclang", "-mlink-bitcode-file", "-Xclang", f"{part}.bc"]
        self.space.run("clang", *command, *linked, "-S", first, "-o", ".out/optimized.ll")
        return Path(".out/optimized.ll").read_text(encoding="utf-8")

    def behaviours(self, modules: Sequence[ir.Module]) -> dict[str, Behaviour]:
        """Return the behaviour of each kernel in these unoptimised modules."""
        copies = list(map(effects.to_optimise, modules))
        return effects.of_kernels(ir.parse(self.run(copies, "-O1")))
