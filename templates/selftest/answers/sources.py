"""Turns the table into a project, which has a module for each group with and without fast-math."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from . import kinds
from .function import ARGUMENTS, Function, Group

PACKAGE = "cuda_answers"
# The name of the wheel, by the compiler for NVIDIA. Each holds that package.
DISTRIBUTIONS = {"nvrtc": PACKAGE, "nvcc": f"{PACKAGE}_by_nvcc"}
HARNESS = Path(__file__).with_name("harness.cuh")
# A kernel for each function would be slow to build, and so would one kernel for all.
KERNELS = 8
HEADER_OF = {
    kinds.HALF: "cuda_fp16.h",
    kinds.HALF2: "cuda_fp16.h",
    kinds.BF16: "cuda_bf16.h",
    kinds.BF162: "cuda_bf16.h",
}
PYPROJECT = """\
[build-system]
requires = ["gpu-build-backend"]
build-backend = "gpu_build_backend"

[project]
name = "{distribution}"
version = "1.0"
requires-python = ">=3.10"

[tool.gpu-build]
targets = "{targets}"
compiler = "{compiler}"
cuda = "12"
"""
MODULE = """
[tool.gpu-build.modules."{module}"]
sources = "{group}.cu"
fast-math = {fast_math}
"""
KERNEL = """
__global__ void {name}(unsigned number, const Word* inputs, Word* cells, Word* outputs) {{
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const Word* in = inputs + {arguments} * row;
  Word* cell = cells + 2 * row;
  Word* out = outputs + 2 * row;
  switch (number) {{
{cases}
  }}
}}"""


def module_name(group: Group, fast_math: bool) -> str:
    suffix = "_fast_math" if fast_math else ""
    return f"{PACKAGE}.{group.name}{suffix}"


def kernel_name(function: Function) -> str:
    return f"part_{function.number % KERNELS}"


def definition(function: Function) -> str:
    body = function.code if "return " in function.code else f"return {function.code};"
    parameters = ", ".join(filter(None, ["const Word* in, Word* cell", function.declaration]))
    return f"static __device__ auto f{function.number}({parameters}) {{ {body} }}"


def case(function: Function) -> str:
    arguments = [
        f"from_bits<{kind.name}>(in[{index}])" for index, kind in enumerate(function.parameters)
    ]
    call = f"f{function.number}({', '.join(['in', 'cell', *arguments])})"
    return f"    case {function.number}u: answer(out, {call}); break;"


def source(group: Group) -> str:
    lines = [f"#include <{header}>" for header in group.headers]
    lines.append('#include "harness.cuh"')
    lines.append(group.preamble)
    for position, kind in enumerate(kinds.RESULTS):
        if kind not in HEADER_OF or HEADER_OF[kind] in group.headers:
            lines.append(
                f"template <> struct Position<{kind.name}> {{ enum {{ value = {position} }}; }};"
            )
    lines += map(definition, group.functions)
    for name in sorted(set(map(kernel_name, group.functions))):
        cases = [case(function) for function in group.functions if kernel_name(function) == name]
        lines.append(KERNEL.format(name=name, arguments=len(ARGUMENTS), cases="\n".join(cases)))
    return "\n".join(lines) + "\n"


def project(
    groups: Iterable[Group], targets: str, fast_maths: Sequence[bool], compiler: str = "nvrtc"
) -> dict[str, str]:
    """Returns the project's files, by name. `compiler` is the one for NVIDIA's targets."""
    distribution = DISTRIBUTIONS[compiler]
    head = PYPROJECT.format(distribution=distribution, targets=targets, compiler=compiler)
    files = {
        "pyproject.toml": head,
        HARNESS.name: HARNESS.read_text(),
        f"src/{PACKAGE}/__init__.py": "",
    }
    for group in groups:
        files[f"{group.name}.cu"] = source(group)
        for fast_math in fast_maths:
            files["pyproject.toml"] += MODULE.format(
                module=module_name(group, fast_math),
                group=group.name,
                fast_math=str(fast_math).lower(),
            )
    return files
