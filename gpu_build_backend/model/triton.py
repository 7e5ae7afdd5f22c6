"""What Triton's compiler reports of one variant of a kernel, for one target."""

from __future__ import annotations

from gpu_build_backend.model.manifest import AlignmentHint, Call, Param, Record, Value


class Specialization(Record):
    """The configuration and the alignment hint that one image was compiled with."""

    config: dict[str, Value]  # of @triton.autotune
    aligned: int  # 0 for the general code, and otherwise the number of its hint, from 1
    hint: AlignmentHint


class CompiledVariant(Record):
    place: str  # the kernel's file and line
    call: Call
    types: list[str]  # of the parameters that are no constexprs
    params: list[Param]  # the parameters of the compiled code
    specializations: list[Specialization] = []  # one for each of the result's outputs
    left_out: list[str] = []  # why the target lacks each other specialization
