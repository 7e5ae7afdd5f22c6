"""What the recorded answers cannot show of CUDA's math on AMD and the CPU."""

from array import array

import pytest
from support import wheels
from support.projects import KERNELS


@pytest.mark.parametrize("defines", ["{}", "{ STANDARD_HEADERS = 1 }"])
def test_calls_find_cudas_overloads_beside_the_standard_and_own_ones(compiled, defines):
    built = compiled(
        files={"k.cu": KERNELS / "overloads.cu"},
        targets=f"gfx942 {wheels.own_cpu()}",
        module=f"defines = {defines}",
    )
    assert list(built.kernels) == ["overloads"]


@pytest.mark.parametrize("call", ["hypot(i, i, i, i)", "max(b, b, b)", "isnan(b, i)"])
def test_a_surplus_argument_is_refused_and_not_dropped(refused, call):
    source = f"""
        #include <cuda_bf16.h>
        __global__ void k(double* out, int i, __nv_bfloat16 b) {{ *out = {call}; }}
    """
    for target in ("gfx942", wheels.own_cpu()):
        message = refused(files={"k.cu": source}, targets=target)
        assert f"no matching function for call to '{call.partition('(')[0]}'" in message


def test_constant_arguments_give_what_run_time_gives(compiled, load):
    functions = ["sinf", "expf", "sinh", "cosh", "tan", "atan", "erf", "log", "log1p"]
    values = [step / 16 + 0.01 for step in range(40)]
    lines = [
        f"*folded++ = {function}({value}); *computed++ = {function}(values[{index}]);"
        for function in functions
        for index, value in enumerate(values)
    ]
    head = "__global__ void k(const double* values, double* folded, double* computed)"
    built = compiled(files={"k.cu": head + "{" + "\n".join(lines) + "}"}, targets=wheels.own_cpu())
    module = load("demo", folder=built.install())
    folded = array("d", [1]) * len(lines)
    computed = array("d", [2]) * len(lines)
    module.k[1, 1](array("d", values), folded, computed)
    module.gpu.synchronize()
    assert folded == computed
