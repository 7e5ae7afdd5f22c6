"""Puts a manifest together."""

from __future__ import annotations

import msgspec

from gpu_build_backend import shim
from gpu_build_backend.assemble import (
    behaviours,
    copies,
    gaps,
    images,
    kernels,
    signatures,
    tables,
    triton,
    variables,
)
from gpu_build_backend.backends.table import GPU_VENDORS, VENDORS
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.tool import Done
from gpu_build_backend.frontends import table as languages
from gpu_build_backend.model.binary import Binary
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.jit import JitOptions
from gpu_build_backend.model.manifest import Kernel, Manifest
from gpu_build_backend.model.options import Options
from gpu_build_backend.version import VERSION


def of_module(name: str, options: Options, done: list[Done]) -> tuple[Manifest, list[Output]]:
    """Return the manifest, still without its packs, and the output behind each of its images."""
    of_triton = [each for each in done if each.result.triton]
    compiled = images.of_results([each for each in done if not each.result.triton])
    found = [kernel for each in compiled for kernel in kernels.in_image(each)]
    families = {name for name, table in options.kernels.items() if table.variants}
    by_name, overloads = kernels.by_python_name(copies.named_by_source(found), families)
    if not by_name and not of_triton:
        raise _no_kernel(name, done)
    manifest = Manifest(
        format=shim.FORMAT,
        generator=f"gpu-build-backend {VERSION}",
        module=name,
        kernels={each: _kernel(each, by_name[each]) for each in sorted(by_name)},
        overloads=overloads,
        globals=variables.collect(compiled),
        host_functions=signatures.host_functions(compiled),
        images=[each.image for each in compiled],
        packs=[],
    )
    tables.apply(manifest, options.kernels)
    # This comes after the families, whose variants have one outline even if they write differently.
    behaviours.enter_all(manifest, by_name, compiled)
    gaps.report(by_name, compiled, options)
    outputs = triton.add(manifest, [each.output for each in compiled], options, of_triton)
    targeted = {each.vendor for each in outputs}
    if options.jit:
        manifest.jit = {"options": _jit_options(options, done)}
        targeted.update(GPU_VENDORS)
    manifest.vendors = [vendor for vendor in VENDORS if vendor in targeted]
    return manifest, outputs


def _jit_options(options: Options, done: list[Done]) -> str:
    # A job planner may have added ptxas flags, and a manifest has one list for all its images.
    of_jobs = [each.job.options.get("ptxas_flags", ()) for each in done]
    recorded = JitOptions(
        opt_level=options.opt_level,
        fast_math=options.fast_math,
        lineinfo=options.lineinfo,
        debug=options.debug,
        ptxas_flags=max([options.ptxas_flags, *of_jobs], key=len),
    )
    return msgspec.json.encode(recorded).decode()


def of_one_image(name: str, data: bytes, binary: Binary) -> Manifest:
    """Return a manifest for an image file of any origin. Its kernels are named by their symbols."""
    compiled = images.undescribed(name, Output(data, "unknown", binary, vendor=None))
    compiled.image.kernels = binary.kernels
    return Manifest(
        format=shim.FORMAT,
        generator="",
        module=name,
        kernels={
            found.entry.symbol: Kernel([name], len(found.params), found.params)
            for found in kernels.in_image(compiled)
        },
        overloads={},
        globals={},
        host_functions={},
        images=[compiled.image],
        packs=[],
    )


def _kernel(name: str, found: list[kernels.Found]) -> Kernel:
    """Return a kernel's record, and enter the kernel in the record of each image that has it."""
    kernels.check_unique(name, found)
    params = signatures.agreed_params(name, found)
    lacking_code = gaps.without_their_code(found)
    for each in found:
        each.image.kernels[name] = msgspec.structs.replace(
            each.entry,
            constants=each.compiled.constants.get(name, {}),
            empty=any(each is other for other in lacking_code),
        )
    sources = list(dict.fromkeys(each.image.source for each in found))
    return Kernel(sources, len(params), params)


def _no_kernel(module: str, done: list[Done]) -> BuildError:
    sources = list(dict.fromkeys(name for each in done for name in each.job.sources))
    language, _ = languages.of_source(sources[0])
    return BuildError(
        f"module {module} has no kernel in {', '.join(sources)}. {language.no_kernel_hint}"
    )
