"""Compiles a module of portable LLVM IR to a job's images."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from gpu_build_backend import ir
from gpu_build_backend.backends import llvm, optimizer
from gpu_build_backend.backends.portable_ir import BackEnd, Lowered, Processor
from gpu_build_backend.backends.table import GPU_VENDORS
from gpu_build_backend.engine.job import Output
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.llvm import behaviours, kernels
from gpu_build_backend.frontends.llvm.back_ends import BACK_ENDS
from gpu_build_backend.model.binary import ANY_VENDOR, BITCODE, Binary, Description
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import Entry
from gpu_build_backend.model.target import Target
from gpu_build_backend.passes import address_spaces, math_calls, portable

OPTIONS = frozenset({"opt_level", "debug", "fast_math", "jit", "keep"})


def compile_module(space: Workspace, data: bytes, serves: str) -> None:
    """Add an image for each of the job's targets to its result, and with `jit` the bitcode too.

    `serves` is the vendor that the module was made for, or ANY_VENDOR.
    """
    job = space.job
    checked = llvm.parse(data, job.label)
    written = llvm.decoded(data) if job.label.endswith(llvm.TEXT_SUFFIX) else ""
    with optimizer.refusing_the_unknown(space), _placed_in(written, job.label):
        module = ir.parse(str(checked))
        names = kernels.find(module, job.label)
        try:
            checked.verify()
        except RuntimeError as error:
            raise llvm.invalid(job.label, error) from None
        space.result.description = kernels.describe(module, names, written)
        for target in job.targets:
            lowered = _lower(space, module.copy(), names, target)
            space.keep(target, llvm.TEXT_SUFFIX, str(lowered.module))
            _back_end(target).finish(space, lowered)
        found = behaviours.of_kernels(module, names)
    if space.options.jit and serves in (ANY_VENDOR, *GPU_VENDORS):
        space.result.outputs.append(_bitcode(checked, space.result.outputs[0].binary, serves))
    space.result.note_behaviours(found)


@contextlib.contextmanager
def _placed_in(written: str, source: str) -> Iterator[None]:
    """Add a line number to an `ir.Unsupported` error, by finding its word in the IR file's text.

    Such a file has no debug information that could give the line.
    """
    try:
        yield
    except ir.Unsupported as error:
        for number, line in enumerate(written.split("\n"), 1):
            code = line.partition(";")[0]
            words = code.replace("@", " ").replace("(", " ").split()
            if error.word in words and words[0] != "declare":
                raise ir.Unsupported(error.what, error.word, f"{source}:{number}") from None
        raise


def read_debug_information(space: Workspace, data: bytes) -> Description:
    """Return the signatures of a module that has debug information, which is compiled only for those."""
    target = space.job.targets[0]
    with optimizer.refusing_the_unknown(space):
        module = ir.parse(str(llvm.parse(data, space.job.label)))
        names = kernels.find(module, space.job.label)
        return _back_end(target).describe(space, _lower(space, module, names, target))


def processor(space: Workspace, target: Target) -> Processor:
    return _back_end(target).processor(target, space.options)


def machine(space: Workspace, target: Target) -> Any:
    return llvm.machine(processor(space, target), space.options.level)


def _back_end(target: Target) -> BackEnd:
    return BACK_ENDS[target.vendor]


def _bitcode(module: Any, compiled: Binary, serves: str) -> Output:
    entries = {
        symbol: Entry(symbol, entry.sizes, entry.offsets)
        for symbol, entry in compiled.kernels.items()
    }
    binary = Binary(BITCODE, serves, entries, compiled.globals)
    vendor = None if serves == ANY_VENDOR else serves
    return Output(module.as_bitcode(), llvm.identity(), binary, vendor)


def _run_passes(space: Workspace, module: ir.Module, names: list[str], target: Target) -> None:
    back_end = _back_end(target)
    portable.forget_target(module)
    portable.mark_kernels(module, names, back_end.kernel_convention)
    address_spaces.place_variables_in_global_memory(module)
    if space.options.fast_math:
        portable.approximate_quotients_and_roots(module)
    portable.define_indices(module, back_end.read_index)
    portable.define_barrier(module, back_end.barrier)
    math_calls.call_library(module, back_end.math_function)
    for function in module.definitions():
        function.attributes["convergent"] = None  # any of them may reach a barrier
    back_end.run_passes(space, module, target)


def _lower(
    space: Workspace, portable_module: ir.Module, names: list[str], target: Target
) -> Lowered:
    back_end = _back_end(target)
    own_machine = machine(space, target)
    _run_passes(space, portable_module, names, target)
    portable_module.data_layout = f'"{own_machine.target_data}"'
    portable_module.triple = f'"{processor(space, target).triple}"'
    module = _link(space, portable_module, names, target)
    # Even with no optimisation the unused library code has to go, for it may not compile.
    level = 0 if back_end.optimises_itself else space.options.level
    builder = llvm.pass_builder(own_machine, level)
    passes = builder.getModulePassManager()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, builder)
    for function in module.functions:
        name = function.name
        supplied = ir.is_intrinsic(name) or name in back_end.supplied_later
        if function.is_declaration and not supplied:
            raise BuildError(
                f"{space.job.label} calls {name}, which nothing defines for {target}. Define "
                "it in that file, or narrow the source's targets."
            )
    return Lowered(module, own_machine, target)


def _link(space: Workspace, own: ir.Module, names: list[str], target: Target) -> Any:
    """Return the module linked with the vendor's libraries.

    Only its own kernels and variables stay visible.
    """
    bindings = llvm.bindings()
    context = bindings.create_context()
    try:
        module = bindings.parse_assembly(ir.text_of(own), context)
        wanted = _back_end(target).libraries(space, own, target)
        libraries = [bindings.parse_bitcode(path.read_bytes(), context) for path in wanted.bitcode]
        libraries.append(bindings.parse_assembly(wanted.text, context))
        for library in libraries:
            library.triple = module.triple
            library.data_layout = module.data_layout
            module.link_in(library)
        module.verify()
    except RuntimeError as error:
        raise llvm.invalid(space.job.label, error) from None
    llvm.hide_all_but(module, {*names, *own.variables})
    return module
