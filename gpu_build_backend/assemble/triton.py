"""Enters Triton's kernels into the manifest.

Each kernel is a family. Its variants have two more variables than its table, which number the
configuration and the alignment hint. Each variant counts as a source of its own, because Triton
makes one image for each specialization.
"""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from gpu_build_backend import shim
from gpu_build_backend.assemble import behaviours, images, naming, tables
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.tool import Done
from gpu_build_backend.model.errors import BuildError, warn
from gpu_build_backend.model.manifest import (
    NONE,
    AlignmentHint,
    Call,
    Choice,
    Family,
    Image,
    Kernel,
    Manifest,
    Param,
    Value,
    Variant,
)
from gpu_build_backend.model.options import Options
from gpu_build_backend.model.tables import Table, Values
from gpu_build_backend.model.triton import CompiledVariant

_ALIGNMENT = 16
_ONE_WARNING_FOR = 3  # targets


@dataclass(frozen=True)
class _Result:
    """The result of compiling one variant for one target."""

    source: str
    compiled: CompiledVariant
    outputs: list[Output]


def add(
    manifest: Manifest, outputs: list[Output], options: Options, done: list[Done]
) -> list[Output]:
    """Add Triton's kernels and images to the manifest, and return the output behind each image.

    `outputs` belong to the images that the manifest already has. They are returned too.
    """
    results: dict[str, dict[str, list[_Result]]] = defaultdict(lambda: defaultdict(list))
    for each in done:
        assert each.result.triton
        ((name, table),) = Options.of_selection(each.job.options).kernels.items()
        result = _Result(each.job.label, each.result.triton, each.result.outputs)
        results[name][shim.variant_name(name, table.variants[0])].append(result)
    pairs = list(zip(manifest.images, outputs, strict=True))
    covered: set[str] = set()
    for name, by_variant in results.items():
        for group in _add_family(manifest, name, options.kernels[name], by_variant):
            # manifest.json keeps just enough images to tell which devices the module serves.
            targets = {image.target for image, _ in group}
            for image, _ in group:
                image.is_shard = targets <= covered
            covered |= targets
            pairs += group
    pairs.sort(key=lambda pair: pair[0].is_shard)
    manifest.images = [image for image, _ in pairs]
    return [output for _, output in pairs]


def _add_family(
    manifest: Manifest, name: str, table: Table, by_variant: Mapping[str, list[_Result]]
) -> list[list[tuple[Image, Output]]]:
    """Add one Triton kernel's family, and return the images of each of its specializations."""
    first = next(iter(by_variant.values()))[0]
    naming.check(name, first.source)
    if name in manifest.kernels or name in manifest.overloads:
        raise BuildError(
            f"{first.compiled.place}: another source also has a kernel {name}. Name the table "
            f'otherwise, and give it expression = "{table.expression or name}".'
        )
    call = replace(first.compiled.call, choices=[], configs=[])
    variables = list(table.variants[0]) if table.variants else []
    family = Family(
        [*variables, *shim.SPECIALIZATION_VARIABLES], [], deciding=[], dtypes={}, triton=call
    )
    manifest.families[name] = family
    found: dict[str, list[tuple[Image, Output]]] = defaultdict(list)
    for values in table.variants or [{}]:
        results = by_variant[shim.variant_name(name, values)]
        _check_results(name, first.compiled.call, results)
        choice = Choice(list(values.values()), results[0].compiled.types, _merged_hints(results))
        call.choices.append(choice)
        for param in results[0].compiled.params:
            if param.layout.dtypes:
                family.dtypes[param.type.lstrip("*k")] = param.layout.dtypes[0]
        # Tuning picks the specialization, so each counts as doing all that any of them does.
        outputs = [output for result in results for output in result.outputs]
        code = [behaviours.of_only_kernel(output) for output in outputs]
        for result in results:
            specializations = result.compiled.specializations
            for specialization, output in zip(specializations, result.outputs, strict=True):
                config = specialization.config
                aligned = specialization.aligned
                if config not in call.configs:
                    call.configs.append(config)
                row: list[Value] = [*choice.values, call.configs.index(config), aligned]
                own = dict(zip(family.variables, row, strict=True))
                member = shim.variant_name(name, own)
                if member not in manifest.kernels:
                    hint = choice.hints[aligned - 1] if aligned else AlignmentHint()
                    params = [_aligned(each, hint) for each in result.compiled.params]
                    kernel = Kernel([f"{result.source}#{member}"], len(params), params, own)
                    _declare(name, table, kernel, config, call, choice)
                    behaviours.enter(kernel, code)
                    manifest.kernels[member] = kernel
                    family.variants.append(Variant(row, outline=0))
                image = images.undescribed(manifest.kernels[member].sources[0], output).image
                (image.kernels[member],) = output.binary.kernels.values()
                found[member].append((image, output))
    hashes = "".join(image.sha256 for group in found.values() for image, _ in group)
    call.digest = hashlib.sha256(hashes.encode()).hexdigest()
    return list(found.values())


def _check_results(name: str, call: Call, results: list[_Result]) -> None:
    place = results[0].compiled.place
    if any(
        each.compiled.call != call or each.compiled.types != results[0].compiled.types
        for each in results
    ):
        raise BuildError(
            f"{place}: {name} has other parameters, defaults or tuning keys for some targets. One "
            "call must fit them all: let only the configurations depend on the target."
        )
    reasons = [each.compiled.left_out[0] for each in results if not each.compiled.specializations]
    if len(reasons) == len(results):
        raise BuildError(f"{place}: {reasons[0]}. No target can run it: take that variant out.")
    if reasons:
        more = f" And so on, for {len(reasons)} targets." * (len(reasons) > _ONE_WARNING_FOR)
        warn(f"{place}: left out: {'; '.join(reasons[:_ONE_WARNING_FOR])}.{more}")


def _merged_hints(results: list[_Result]) -> list[AlignmentHint]:
    """Return, for each hint's number, the union of that hint over all targets and configurations."""
    specializations = [each for result in results for each in result.compiled.specializations]
    found = []
    for number in range(1, max(each.aligned for each in specializations) + 1):
        own = [each.hint for each in specializations if each.aligned == number]
        multiples = sorted({name for each in own for name in each.multiples})
        found.append(AlignmentHint(multiples, sorted({name for each in own for name in each.ones})))
    return found


def _aligned(param: Param, hint: AlignmentHint) -> Param:
    """Return the parameter with the alignment that the hint gives it.

    Every launch path then checks an array's address, no matter what chose the specialization.
    """
    if param.layout.kind != "pointer" or param.name not in hint.multiples:
        return param
    return replace(param, layout=replace(param.layout, align=_ALIGNMENT))


def _declare(
    name: str, table: Table, kernel: Kernel, config: Values, call: Call, choice: Choice
) -> None:
    """Apply the table's `lengths` and `strided` to one specialization.

    A length may name any constexpr. Entries for an argument that is None are left out.
    """
    absent = {
        each for each, spelling in zip(call.passed, choice.types, strict=True) if spelling == NONE
    }
    own = replace(
        table,
        lengths={path: text for path, text in table.lengths.items() if path not in absent},
        strided=tuple(path for path in table.strided if path not in absent),
    )
    defaults = {each: value for each, value in call.defaults.items() if each in call.constexprs}
    known = defaults | kernel.values | config
    if known.get("num_ctas", 1) != 1 and any("grid.x" in text for text in own.lengths.values()):
        raise BuildError(f"kernels.{name} has num_ctas, so its lengths cannot name grid.x.")
    kernel.values = known
    tables.declare(name, own, kernel, [])
