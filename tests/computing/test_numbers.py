"""Results of portable kernels, with NumPy and the shim alone."""

import math

import numpy as np
import pytest

from gpu_build_backend.templates.selftest import checks
from gpu_build_backend.templates.selftest.checks import device_code, launches, result


@pytest.mark.parametrize("check", checks.of(launches))
def test_launches(load, placed, launcher, check):
    check(load(placed(launcher)))


@pytest.mark.parametrize("check", checks.of(device_code))
def test_device_code(load, placed, check):
    check(load(placed("ordinary")))


def test_linked_sources(load, placed):
    kernels = load(placed("linked"))
    assert result(kernels, "linked", dtype="int32") == 42
    kernels.gpu.globals["base"] = 4
    assert result(kernels, "linked", dtype="int32") == 8


def test_llvm_ir(load, placed):
    kernels = load(placed("from_ir"))
    kernels.gpu.globals["bias"] = 0.5
    x = np.arange(64, dtype=np.float32)
    found = result(kernels, "mirror", kernels.gpu.to_device(x), count=64, dtype="float32", block=64)
    np.testing.assert_array_equal(found, x[::-1] + 0.5)
    found = result(kernels, "functions", 1000.0, count=4)
    np.testing.assert_allclose(found[:3], [math.sin(1000), 1000**1.5, 0.25], rtol=1e-15)
    np.testing.assert_allclose(found[3], math.exp(1000 / 64), rtol=3e-7)
    out = kernels.gpu.empty(3, "int32")
    kernels.rows[(1, 3), 1]((1, 10), out)
    assert out.to_host().tolist() == [13, 13, 13]
