"""Compiles one variant of a Triton kernel for one target.

Each configuration gets a general specialization, and an aligned one for each alignment hint.
"""

from __future__ import annotations

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from gpu_build_backend.backends import table as vendors
from gpu_build_backend.backends.amd import hsaco
from gpu_build_backend.backends.amd import targets as amd
from gpu_build_backend.backends.amd import toolkit as amd_toolkit
from gpu_build_backend.backends.nvidia import ptx_effects, ptxas, toolkit
from gpu_build_backend.backends.nvidia import targets as nvidia
from gpu_build_backend.engine.job import Output, Result
from gpu_build_backend.engine.packages import MissingCompiler
from gpu_build_backend.engine.workspace import Workspace
from gpu_build_backend.frontends.triton import alignment_hints, kernels, licences, loader, types
from gpu_build_backend.frontends.triton.kernels import Kernel
from gpu_build_backend.ir import Unsupported, parse
from gpu_build_backend.model.binary import Behaviour
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.manifest import AlignmentHint, Number
from gpu_build_backend.model.target import Target
from gpu_build_backend.model.triton import CompiledVariant, Specialization
from gpu_build_backend.passes import effects

TRITON = amd_toolkit.DEVICE_LIBRARIES  # the same package
_HIDDEN_PARAMS = ("global scratch", "profile scratch")  # the last two of every kernel
_STDERR = 2
_MAX_THREADS = 1024
_MAX_TENSOR_MEMORY_COLUMNS = 512
_FIRST_SM_WITH_CLUSTERS = 90


class _LeftOut(Exception):
    """Raised when a specialization cannot be built for this target, with the reason."""


class _Code(NamedTuple):
    data: str | bytes  # PTX, or AMD's finished image
    constants: dict[str, Number]  # the launch settings, such as its threads
    fuses: bool  # may products and sums be fused?
    llvm_ir: str
    prints: bool


def build(space: Workspace) -> Result:
    _check_release()
    ((name, table),) = space.options.kernels.items()
    (source,) = space.job.sources
    from unittest import mock  # slow to import, and only a worker needs it

    settings = space.options
    (target,) = space.job.targets
    cuda = toolkit.identity(settings).split()[1] if target.vendor == nvidia.VENDOR else ""
    # The environment is not in the cache key, so it is cleared. That must happen before Triton is
    # imported, which reads some variables.
    environment = {"TMPDIR": os.path.abspath(".out")}
    if not settings.lineinfo and not settings.debug:
        environment["TRITON_DISABLE_LINE_INFO"] = "1"
    tempfile.gettempdir()  # it caches its first result, which must not be the job's folder
    with mock.patch.dict(os.environ, environment, clear=True), _plain_pointers():
        gpu_target = _gpu_target(target)
        function = table.expression or name
        with loader.loaded(space.job.files, source, function, gpu_target) as decorated:
            kernel = Kernel(name, table, source, decorated)
            params = [types.param(each, kernel.types[each]) for each in kernel.passed]
            params += [types.param(each, "*i8") for each in _HIDDEN_PARAMS]
            variant = CompiledVariant(
                kernel.place, kernel.call(), list(kernel.types.values()), params
            )
            compiled = [
                code
                for config in kernel.configs
                for code in _Compiler(space, kernel, config, gpu_target, cuda).add_to(variant)
            ]
    for code in compiled:
        _finish(space, code, variant)
    licences.note(space, TRITON)
    space.result.triton = variant
    return space.result


def _plain_pointers() -> contextlib.AbstractContextManager[object]:
    """Return a context in which a `*k` pointer is compiled like any other, but still refuses stores.

    Triton would put it in the constant address space. That is wrong if another argument is the same
    array, and Triton's pipelined loads for gfx950 cannot read from there.
    """
    from unittest import mock

    import triton.language as tl

    def to_ir(pointer: Any, builder: Any) -> Any:
        return builder.get_ptr_ty(pointer.element_ty.to_ir(builder), pointer.address_space)

    return mock.patch.object(tl.pointer_type, "to_ir", to_ir)


def _printed_error(failing: Callable[[], object]) -> str:
    """Run a failed compilation again, and return the first error that it prints.

    Triton's passes print their errors, and raise an exception that says only that a pass failed.
    """
    original = os.dup(_STDERR)
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        os.dup2(log.fileno(), _STDERR)
        try:
            with contextlib.suppress(RuntimeError):
                failing()
        finally:
            os.dup2(original, _STDERR)
            os.close(original)
        log.seek(0)
        printed = re.search(r"error: (.*)", log.read())
    return printed[1] if printed else ""


def _finish(space: Workspace, code: _Code, variant: CompiledVariant) -> None:
    outputs = space.result.outputs
    if isinstance(code.data, bytes):
        binary = hsaco.read(code.data, space.what)
        outputs.append(Output(code.data, TRITON.identity(), binary, amd.VENDOR))
        outputs[-1].behaviours = _behaviours_on_amd(code)
    else:
        flags = space.options.ptxas_flags
        if not code.fuses:
            space.options.ptxas_flags += ("--fmad=false",)
        if space.options.cuda == "13":  # Triton's workaround for a bug in that ptxas
            space.options.ptxas_flags += ("--regAllocOptLevel=2",)
        ptxas.finish(space, code.data, space.job.targets, TRITON.identity())
        space.options.ptxas_flags = flags
        outputs[-1].behaviours = ptx_effects.of_kernels(code.data)
    (entry,) = outputs[-1].binary.kernels.values()
    if entry.sizes != [param.layout.size for param in variant.params]:
        raise BuildError(
            f"{variant.place}: the kernel's image has parameters of {entry.sizes} bytes, which do not "
            "fit its signature. Pass only pointers and numbers."
        )
    entry.constants = code.constants


def _behaviours_on_amd(code: _Code) -> dict[str, Behaviour]:
    try:
        found = effects.of_kernels(parse(code.llvm_ir))
    except Unsupported:
        return {}  # the image is sound all the same, and `const` decides what it writes
    for each in found.values():
        each.prints = code.prints  # AMD's printf cannot be recognised once it is inlined
    return found


def _check_release() -> None:
    """Refuse any Triton but the pinned minor release, because this file calls its internals."""
    TRITON.locate()
    found = TRITON.identity().split()[1]
    if found.split(".")[:2] != TRITON.version.split(".")[:2]:
        raise MissingCompiler(
            f"Triton {found} is installed, and the build needs {TRITON.version}. Build in "
            f"isolation, or: pip install {TRITON.requirements[0]}"
        )


def _gpu_target(target: Target) -> Any:
    from triton.backends.compiler import GPUTarget

    if target.vendor == nvidia.VENDOR:
        return GPUTarget("cuda", nvidia.sm_number(target), 32)
    return GPUTarget("hip", target.name, 32 if target.name.startswith("gfx1") else 64)


class _Compiler:
    """Compiles one configuration as triton.compile does, without Triton's cache and its ptxas."""

    def __init__(
        self, space: Workspace, kernel: Kernel, config: dict[str, Any], gpu_target: Any, cuda: str
    ) -> None:
        """Prepare to compile `config`. `cuda` is the version of the ptxas that will take the PTX."""
        self._cuda = cuda
        self._space = space
        self._kernel = kernel
        self._config = config
        self._values = {name: kernels.as_value(value) for name, value in config.items()}
        self._gpu_target = gpu_target
        (self._target,) = space.job.targets
        self._is_amd = self._target.vendor == amd.VENDOR
        self._ir = ""  # the Triton IR of the last specialization
        self._llvm_ir = ""

    def add_to(self, variant: CompiledVariant) -> Iterator[_Code]:
        """Add this configuration's specializations to `variant`, and yield the code of each."""
        yield from self._add(variant, 0, AlignmentHint())
        self._kernel.check_trials(self._ir)
        suggested = alignment_hints.suggest(self._ir, self._kernel.passed)
        for number, hint in enumerate(self._kernel.hints(suggested), start=1):
            yield from self._add(variant, number, hint)

    def _add(self, variant: CompiledVariant, number: int, hint: AlignmentHint) -> Iterator[_Code]:
        try:
            data, metadata = self._compile(hint)
            constants = self._launch_constants(metadata)
        except _LeftOut as reason:
            variant.left_out.append(f"{self._what()} {reason}")
            return
        variant.specializations.append(Specialization(self._values, number, hint))
        yield _Code(
            data, constants, metadata["enable_fp_fusion"], self._llvm_ir, "tt.print " in self._ir
        )

    def _what(self) -> str:
        values = ", ".join(f"{k}={v}" for k, v in (self._kernel.values | self._values).items())
        return f"{self._kernel.name}{f'[{values}]' if values else ''} for {self._target}"

    def _options(self) -> dict[str, Any]:
        from triton import knobs

        options = {
            "enable_fp_fusion": knobs.language.default_fp_fusion,
            "debug": self._space.options.debug or self._kernel.function.debug,
        }
        options |= self._kernel.options(self._config)
        has_clusters = not self._is_amd and self._gpu_target.arch >= _FIRST_SM_WITH_CLUSTERS
        if options.get("num_ctas", 1) > 1 and not has_clusters:
            raise _LeftOut("needs clusters, for its num_ctas")
        if not self._is_amd:
            from triton.backends.nvidia.compiler import ptx_get_version

            options["ptx_version"] = ptx_get_version(".".join(self._cuda.split(".")[:2]))
        return options

    def _compile(self, hint: AlignmentHint) -> tuple[Any, dict[str, Any]]:
        """Return the PTX or the code object of one specialization, and Triton's metadata."""
        run = partial(self._run_stages, self._options(), hint)
        try:
            return run()
        except Exception as error:
            printed = _printed_error(run) if type(error) is RuntimeError else ""
            raise self._explained(RuntimeError(printed) if printed else error) from None

    def _run_stages(
        self, wanted: dict[str, Any], hint: AlignmentHint
    ) -> tuple[Any, dict[str, Any]]:
        from triton._C.libtriton import ir
        from triton.compiler import make_backend

        backend = make_backend(self._gpu_target)
        options = backend.parse_options(wanted)
        context = ir.context()
        ir.load_dialects(context)
        backend.load_dialects(context)
        source = self._source(hint)
        functions = backend.get_codegen_implementation(options)
        modules = backend.get_module_map()
        code = source.make_ir(self._gpu_target, options, functions, modules, context)
        self._put_in_ones(code, ir.builder(context), hint)
        stages: dict[str, Any] = {}
        backend.add_stages(stages, options, source.language)
        stages.pop("cubin", None)
        metadata = {"target": self._gpu_target, **vars(options)}
        for stage, step in stages.items():
            code = step(code, metadata)
            if stage == "ttir":
                self._ir = code.str_nodebug()
            elif stage == "llir":
                self._llvm_ir = code
        return code, metadata

    def _source(self, hint: AlignmentHint) -> Any:
        from triton.compiler import ASTSource

        kernel = self._kernel
        names = kernel.function.arg_names
        constants = kernel.constants(self._config)
        signature = {
            name: "constexpr" if name in constants else kernel.types[name] for name in names
        }
        divisible = [["tt.divisibility", alignment_hints.ALIGNMENT]]
        attributes = {(names.index(name),): divisible for name in hint.multiples}
        return ASTSource(kernel.function, signature, constants, attributes)

    def _put_in_ones(self, module: Any, builder: Any, hint: AlignmentHint) -> None:
        """Replace each parameter that the hint fixes at 1 with a constant of the same type.

        As a constexpr the 1 would lose its type, and the products of an i64 stride would wrap.
        """
        if not hint.ones:
            return
        function = module.get_function(module.get_entry_func_name())
        first = function.args(0).id()

        def find_entry(operation: Any) -> None:
            block = operation.get_block()
            if block and block.get_num_arguments() and block.arg(0).id() == first:
                builder.set_insertion_point_to_start(block)

        module.walk(find_entry)
        for name in hint.ones:
            one = getattr(builder, f"get_int{self._kernel.types[name][1:]}")(1)
            function.args(self._kernel.passed.index(name)).replace_all_uses_with(one)

    def _explained(self, error: Exception) -> Exception:
        from triton.compiler.errors import CompileTimeAssertionFailure

        chain = list(_causes(error))
        place = self._kernel.place
        line = ""
        for each in chain:
            if found := _place_of(each, self._space.job.files):
                place = found[0]
                line = f"    {found[1]}\n\n"
        cause = getattr(chain[-1], "error_message", None) or repr(chain[-1])
        if isinstance(chain[-1], CompileTimeAssertionFailure):
            cause = f"static_assert failed. {chain[-1].error_message or ''}".strip()
            if self._config:  # as Triton's tuner does
                return _LeftOut(f"is refused at {place}: {cause}")
        if "not supported in this architecture" in cause:
            return _LeftOut(f"has a type that this GPU lacks: {cause}")
        return BuildError(
            f"{place}: Triton cannot build {self._what()}:\n\n{line}{cause}\n\nCorrect the "
            f"kernel, or the signature and variants of kernels.{self._kernel.name}."
        )

    def _launch_constants(self, metadata: dict[str, Any]) -> dict[str, Number]:
        if metadata["global_scratch_size"] or metadata["profile_scratch_size"]:
            raise self._kernel.error(
                f"{self._what()} needs scratch memory, as tl.make_tensor_descriptor does, and "
                "launches provide none. Load and store through pointers."
            )
        threads = metadata["num_warps"] * metadata["warp_size"]
        vendor = vendors.named(self._target.vendor)
        (arch,) = vendor.archs_of(self._target)
        limits = {
            "threads": (threads, _MAX_THREADS),
            "bytes of shared memory": (metadata["shared"], vendor.max_shared(arch)),
            "columns of tensor memory": (
                metadata.get("tmem_size") or 0,
                _MAX_TENSOR_MEMORY_COLUMNS,
            ),
        }
        for what, (needed, limit) in limits.items():
            if needed > limit:
                raise _LeftOut(f"needs {needed:,} {what}, and may have {limit:,}")
        unusual = {
            "cluster": metadata["num_ctas"] if metadata["num_ctas"] > 1 else 0,
            "cooperative": metadata["launch_cooperative_grid"],
            "overlap": metadata.get("launch_pdl", False),
        }
        constants = {"threads": threads, "shared": metadata["shared"]}
        return constants | {name: value for name, value in unusual.items() if value}


def _causes(error: BaseException | None) -> Iterator[Any]:
    """Yield an error and its causes, from the kernel's own line to the innermost helper's."""
    while error:
        yield error
        error = error.__cause__


def _place_of(error: Any, files: Mapping[str, bytes]) -> tuple[str, str] | None:
    """Return the file and line number of a compilation error, with the text of that line.

    Triton counts lines from the start of a function and keeps only that function's text, so the
    files are searched for it.
    """
    number = getattr(getattr(error, "node", None), "lineno", 0)
    if not number or not getattr(error, "src", None):
        return None
    wanted = [line.strip() for line in error.src.splitlines()]
    for name, data in files.items():
        lines = [line.strip() for line in data.decode(errors="replace").splitlines()]
        for start in range(len(lines)):
            if lines[start] == wanted[0] and lines[start : start + len(wanted)] == wanted:
                return f"{name}:{start + number}", wanted[number - 1]
    return None
