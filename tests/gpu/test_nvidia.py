"""What only NVIDIA has, and what its driver says about our images."""

import ctypes
import json
import pkgutil
from pathlib import Path

import numpy as np
import pytest
from support import projects, wheels

pytestmark = pytest.mark.gpu
# Attributes of a function.
STATIC_SHARED = 1
REGISTERS = 4
BINARY_VERSION = 6


@pytest.fixture
def k(load):
    return load("nvidia_only")


def agrees_with_driver(module):
    cuda = ctypes.CDLL("libcuda.so.1")
    manifest = json.loads(Path(module.__file__).with_name("manifest.json").read_text())

    def attribute(handle, which):
        value = ctypes.c_int()
        assert cuda.cuFuncGetAttribute(ctypes.byref(value), which, handle) == 0
        return value.value

    for name in manifest["kernels"]:
        kernel = module.gpu.kernels[name]
        handle = ctypes.c_void_p(kernel.handle())
        offset, size, found = ctypes.c_size_t(), ctypes.c_size_t(), []
        out = (ctypes.byref(offset), ctypes.byref(size))
        while not cuda.cuFuncGetParamInfo(handle, ctypes.c_size_t(len(found)), *out):
            found.append((offset.value, size.value))
        assert [size for _, size in found] == [param.size for param in kernel.params], name
        # PTX has no layout until the driver compiles it.
        target = f"sm_{attribute(handle, BINARY_VERSION)}"
        for image in manifest["images"]:
            if image["target"] == target and name in image["kernels"]:
                entry = image["kernels"][name]
                assert [offset for offset, _ in found] == entry["offsets"], name
                assert attribute(handle, REGISTERS) == entry["registers"], name
                assert attribute(handle, STATIC_SHARED) == entry["shared"], name
    return len(manifest["kernels"])


@pytest.mark.parametrize("name", ["by_python", "ptx_only", "ordinary", "nvidia_only", "from_ir"])
def test_driver_agrees_with_manifest(load, name):
    assert agrees_with_driver(load(name))


def test_driver_agrees_on_published_kernels(load, site):
    names = [each.name for each in pkgutil.iter_modules([site("published") / "published"])]
    counts = [agrees_with_driver(load("published", name)) for name in names if name[0] != "_"]
    print(f"{sum(counts)} kernels in {len(counts)} files")
    assert len(counts) >= 22


def test_a_published_kernel_gives_numpys_result(load):
    kernels = load("published", "fft_us_kernels")
    n, rows, slices = 40, 3, 2
    data = np.random.default_rng(0).random((slices, rows, n, 2), np.float32).view("c8")[..., 0]
    on_device = kernels.gpu.to_device(data)
    kernels.c1dfftshift[(2, rows, slices), 32](on_device, 0.5, n, rows, slices)
    np.testing.assert_array_equal(on_device.to_host(), data * np.where(np.arange(n) % 2, 0.5, -0.5))


def test_ptx_only_wheel(load):
    kernels = load("ptx_only")
    x = np.arange(100, dtype=np.float32)
    y = kernels.gpu.to_device(x)
    kernels.saxpy[1, 128](100, 2, kernels.gpu.to_device(x), y)
    assert {image.kind for image in kernels.gpu.images} == {"ptx"}
    np.testing.assert_array_equal(y.to_host(), 3 * x)


def test_no_fitting_image(load):
    kernels = load("elsewhere")
    assert not kernels.gpu.available()
    with pytest.raises(
        kernels.gpu.Error, match=r"no image for device 0 \(NVIDIA.*sm_60.*GPU_BUILD_TARGETS=sm_"
    ):
        kernels.saxpy[1, 1](0, 0, None, None)


def test_debug_build(load):
    kernels = load("debugged")
    out = kernels.gpu.empty(1, "int32")
    kernels.right_side[1, 1](out)
    assert out.to_host() == 1


def test_file_with_host_code(load):
    kernels = load("with_host_code")
    data = kernels.gpu.to_device(np.arange(4, dtype=np.int32))
    kernels.shift_3[1, 4](data)
    kernels.flip[1, 4](data)
    assert data.to_host().tolist() == [-4, -5, -6, -7]


@pytest.mark.parametrize(("module", "kind"), [("kernels", "cubin"), ("as_ptx", "ptx")])
def test_host_code_with_default_settings(load, module, kind):
    kernels = load("by_nvcc", module)
    assert [image.kind for image in kernels.gpu.images] == [kind]
    assert agrees_with_driver(kernels) == 1
    keys = np.random.default_rng(0).integers(-(2**31), 2**31, 512).astype(np.int32)
    on_device = kernels.gpu.to_device(keys)
    kernels.sort_block[1, 128](on_device)
    np.testing.assert_array_equal(on_device.to_host(), np.sort(keys))


def test_the_driver_defines_the_graph_functions(load):
    kernels = load("steering")
    out = kernels.gpu.empty(1, "int32")
    kernels.steer[1, 1](out, 0, None)
    assert out.to_host().tolist() == [7]


def test_cub_and_tensor_cores(k):
    out, product = k.gpu.empty(1, "int32"), k.gpu.empty((16, 16), "float32")
    k.block_sum[1, 128](k.gpu.to_device(np.arange(128, dtype=np.int32)), out)
    assert out.to_host() == 128 * 127 // 2
    a, b = np.random.default_rng(0).integers(0, 8, (2, 16, 16)).astype(np.float16)
    k.multiply[1, 32](k.gpu.to_device(a), k.gpu.to_device(b), product)
    np.testing.assert_array_equal(product.to_host(), a @ b)
    assert k.gpu.globals["never_used"].read() == 7


def test_cooperative_launch_and_occupancy(k):
    counter, seen = k.gpu.to_device(np.zeros(1, np.int32)), k.gpu.empty(20, "int32")
    k.across_grid.configure(20, 64, cooperative=True)(counter, seen)
    assert seen.to_host().tolist() == [20] * 20
    assert k.across_grid.occupancy(64) > k.across_grid.occupancy(64, shared=60_000) >= 1
    with pytest.raises(k.gpu.Error, match="COOPERATIVE_LAUNCH_TOO_LARGE"):
        k.across_grid.configure(1_000_000, 64, cooperative=True)(counter, seen)


def test_cluster_launch(k):
    out = k.gpu.empty(1, "int32")
    k.compiled_for[1, 1](out)
    if out.to_host() != 900:
        pytest.skip("the wheel has clusters only for sm_90")
    k.cluster_size.configure(8, 32, cluster=4)(out)
    assert out.to_host() == 4


def test_printf_and_assert(site):
    code = """
        from ordinary import kernels
        kernels.speak[1, 1](-7)
        try:
            kernels.gpu.synchronize()
        except kernels.gpu.Error as error:
            print(error)
    """
    done = projects.python(code, site("ordinary"))
    assert "value -7" in done.stdout and "CUDA_ERROR_ASSERT" in done.stdout
    assert "math.cu:" in done.stderr


@pytest.mark.parametrize("name", wheels.SAMPLES)
def test_sample(site, name):
    done = projects.run_package(f"{name}_sample", site(f"{name}_sample"))
    assert "The kernel's result equals" in done.stdout
