"""The images in a module's results, each with all that is known about it."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from gpu_build_backend.engine.job import Instance, Output
from gpu_build_backend.engine.tool import Done
from gpu_build_backend.model.binary import BITCODE, Description, Effect
from gpu_build_backend.model.manifest import Image, Number

RPC_VARIABLE = "gpu_build_rpc"  # the state of the channel to the host


@dataclass(frozen=True)
class Compiled:
    image: Image  # its record in the manifest, which is filled in step by step
    output: Output
    sources: frozenset[str]  # several, where they are linked
    files: Mapping[str, bytes]  # those sources and their dependencies
    description: Description
    instances: tuple[Instance, ...]  # the instances that the job asked for
    instance_symbols: dict[str, str]  # by Python name
    constants: dict[str, dict[str, Number]]  # by Python name, then by their own
    hidden_variables: list[str]
    # engine/job.py explains these two.
    effects: dict[str, Effect]
    effects_on_other_gpus: dict[str, Effect]
    # How far the description goes. engine/tool.py explains these.
    describes_every_kernel: bool
    describes_every_variable: bool
    detail: int


def of_results(done: list[Done]) -> list[Compiled]:
    """Return the images of these results, with the images of shards last."""
    labelled = sorted(zip(labels(done), done, strict=True), key=lambda pair: pair[1].job.is_shard)
    # Where the signatures cannot depend on the target, one job describes them for the others.
    described: dict[tuple[str, str], Description] = {}
    for label, each in labelled:
        if each.result.description:
            described.setdefault((label, each.tool.name), each.result.description)
    found = []
    seen = set()
    for label, each in labelled:
        borrowed = described.get((label, each.tool.name), Description())
        for output in each.result.outputs:
            place = (label, output.binary.target)
            if output.binary.kind == BITCODE and place in seen:
                continue  # each vendor's job gives the same portable bitcode
            seen.add(place)
            compiled = Compiled(
                image=_record(label, output),
                output=output,
                sources=frozenset(each.job.sources),
                files=each.job.files,
                description=each.result.description or borrowed,
                instances=each.job.instances,
                instance_symbols=each.result.instances,
                constants=each.result.constants,
                hidden_variables=each.result.hidden_variables,
                effects=each.result.effects or {},
                effects_on_other_gpus=each.result.effects_on_other_gpus,
                describes_every_kernel=each.tool.describes_every_kernel,
                describes_every_variable=each.tool.describes_every_variable,
                detail=each.tool.detail,
            )
            compiled.image.is_shard = each.job.is_shard
            found.append(compiled)
    return found


def labels(done: list[Done]) -> Iterator[str]:
    """Yield the source label of each result.

    Each shard gets a label of its own, so that the code that picks images treats it as a source.
    """
    numbers: dict[str, dict[str, int]] = defaultdict(dict)
    for job in (each.job for each in done):
        if not job.is_shard:
            yield job.label
            continue
        shards = numbers[job.label]
        yield f"{job.label}#{shards.setdefault(job.instances[0].name, len(shards) + 1)}"


def undescribed(name: str, output: Output) -> Compiled:
    """Return an image of which nothing is known but what its binary says."""
    return Compiled(
        image=_record(name, output),
        output=output,
        sources=frozenset([name]),
        files={},
        description=Description(),
        instances=(),
        instance_symbols={},
        constants={},
        hidden_variables=[],
        effects={},
        effects_on_other_gpus={},
        describes_every_kernel=False,
        describes_every_variable=False,
        detail=0,
    )


def _record(source: str, output: Output) -> Image:
    binary = output.binary
    return Image(
        source=source,
        target=binary.target,
        kind=binary.kind,
        size=len(output.data),
        sha256=hashlib.sha256(output.data).hexdigest(),
        toolchain=output.toolchain,
        kernels={},
        pack=0,
        offset=0,
        driver=binary.driver,
        rpc=RPC_VARIABLE in binary.globals,
    )
