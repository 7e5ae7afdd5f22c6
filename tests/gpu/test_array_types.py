"""Other libraries' arrays and handles for unusual parameter types, with and without the C launcher."""

import numpy as np
import pytest
from support import projects
from support.launches import REPEATS

pytestmark = pytest.mark.gpu
PARTICLE = [("x", "f4"), ("id", "i4"), ("w", "f8")]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def k(load, launcher):
    return load(f"types_{launcher}")


def result(k, name, *args, dtype="float32", count=1, block=1):
    """Of the third launch, which a fast path takes where there is one."""
    out = k.gpu.empty(count, dtype)
    for _ in range(3):
        k.gpu.kernels[name][1, block](*args, out)
    return out.to_host().tolist()


@pytest.mark.parametrize("allocator", ["", "expandable_segments:True"])
def test_a_view_of_no_memory_is_refused(site, launcher, torch, allocator):
    """In a process of its own, because such a launch would end the context."""
    code = f"""
        import torch
        from support.launches import path_taken
        from {launcher} import kernels

        class Wrapper(torch.Tensor):
            __torch_dispatch__ = classmethod(lambda *args, **named: NotImplemented)

        class OnlyDLPack:
            def __init__(self, array):
                self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

        whole = torch.ones(8, device="cuda")
        freed = torch.zeros(8, device="cuda")[4:]
        far = torch.empty(3 << 30, device="cuda")[-4:]
        for each in (freed, far):
            each.untyped_storage().resize_(0)
        wrapper = torch.Tensor._make_wrapper_subclass(Wrapper, (4,), (1,), 4, device="cuda")
        for _ in range(3):
            print(path_taken(kernels.saxpy[1, 4], 4, 1.0, whole[:4], whole[4:]))
            for wrong in (freed, far, wrapper, OnlyDLPack(freed)):
                try:
                    kernels.saxpy[1, 4](4, 1.0, wrong, whole[4:])
                except TypeError as error:
                    assert "without memory of its own" in str(error), error
                else:
                    raise SystemExit("launched")
        print(whole[7].item())
    """
    env = {"PYTORCH_CUDA_ALLOC_CONF": allocator}
    done = projects.python(code, site(launcher), projects.ROOT / "tests", env=env)
    assert done.stdout.split() == ["checked", "checked", REPEATS[launcher], "4.0"]


def test_pinned_and_traced_arrays_are_named_as_such(load, launcher, torch):
    saxpy = load(launcher).saxpy[1, 1]
    cupyx, jax = pytest.importorskip("cupyx"), pytest.importorskip("jax")
    for pinned in (torch.zeros(4).pin_memory(), cupyx.zeros_pinned(4, "f4")):
        with pytest.raises(TypeError, match=r"'x'.*pinned.*plain address"):
            saxpy(0, 1.0, pinned, None)
    array = jax.numpy.ones(4)
    with pytest.raises(TypeError, match=r"saxpy: parameter 'x'.*JAX is tracing"):
        jax.jit(lambda x: saxpy(0, 1.0, x, None))(array)
    array.delete()
    with pytest.raises(TypeError, match=r"'x'.*deleted"):
        saxpy(0, 1.0, array, None)


def test_an_empty_array_allows_an_empty_grid(load, launcher, torch):
    saxpy = load(launcher).saxpy
    y = torch.zeros(4, device="cuda")
    for _ in range(3):
        saxpy[1, 4](4, 1.0, y + 1, y)
    for empty in (y[:0], y[4:], pytest.importorskip("cupy").empty(0, "f4")):
        saxpy[0, 4](4, 1.0, empty, y)
    with pytest.raises(ValueError, match="CuPy would have read 0 as 1"):
        saxpy[0, 4](4, 1.0, y, y)
    assert y.tolist() == [7] * 4


def test_records(k):
    cupy = pytest.importorskip("cupy")

    def on_cupy(host):
        array = cupy.empty(host.shape, host.dtype)
        array.set(host)
        return array

    good = np.array([(0, 0, 0), (1, 2, 3)], PARTICLE)
    moved = np.zeros(2, [PARTICLE[2], *PARTICLE[:2]])
    for upload in (k.gpu.to_device, on_cupy):
        assert result(k, "particles", upload(good), dtype="float64", count=3) == [1, 2, 3]
        with pytest.raises(TypeError, match="expects records with x"):
            result(k, "particles", upload(moved), dtype="float64", count=3)


def test_a_bit_field_of_no_width_and_a_function_pointer(k):
    assert result(k, "flags", {"mode": 5, "level": 9}, dtype="int32", count=2) == [5, 9]
    x = k.gpu.to_device(np.ones(1, np.float32))
    for _ in range(3):
        k.apply[1, 1](k.gpu.globals["pointer_to_twice"].read(), x)
    assert x.to_host() == 8


def test_fp8(k, torch):
    values = torch.tensor([1.0, 2, 4, 8], device="cuda")
    assert result(k, "four", values.to(torch.float8_e4m3fn), count=4) == [1, 2, 4, 8]
    assert result(k, "two", values.to(torch.float8_e5m2), count=2) == [1, 2]
    assert result(k, "scale", values[2:].to(torch.float8_e8m0fnu)) == [4]
    host = np.arange(4).astype(pytest.importorskip("ml_dtypes").float8_e4m3fn)
    assert result(k, "one", k.gpu.to_device(host), count=4, block=4) == [0, 1, 2, 3]
    of_jax = pytest.importorskip("jax.numpy").asarray([4.0], "float8_e8m0fnu")
    assert result(k, "scale", of_jax) == [4]


def test_libraries_half_types(k, torch):
    half = torch.tensor([1.0, 2.0], device="cuda", dtype=torch.float16)
    found = result(k, "halves", half, half, half, -2.0, dtype="int32", count=4)
    assert found == [0x3C00, 0x3C00, 0x4000, 0xC000]
    brain = half.bfloat16()
    assert result(k, "bfloats", brain, brain[1:], dtype="int32", count=2) == [0x3F80, 0x4000]


def test_cupys_texture_object(k):
    cupy = pytest.importorskip("cupy")
    texture, runtime = cupy.cuda.texture, cupy.cuda.runtime
    channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
    array = texture.CUDAarray(channels, 4, 4)
    array.copy_from(np.arange(16, dtype=np.float32).reshape(4, 4))
    resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array)
    reading = texture.TextureDescriptor(readMode=runtime.cudaReadModeElementType)
    handle = texture.TextureObject(resource, reading)
    assert result(k, "sample", handle) == result(k, "sample", handle.ptr) == [6]


def test_cuda_pythons_tensor_map(k, torch):
    cuda = pytest.importorskip("cuda.bindings.driver")
    if torch.cuda.get_device_capability() != (9, 0):
        pytest.skip("the wheel has tensor copies only for sm_90")
    data = k.gpu.to_device(np.arange(5, 21, dtype=np.float32))
    status, tensor_map = cuda.cuTensorMapEncodeTiled(
        cuda.CUtensorMapDataType.CU_TENSOR_MAP_DATA_TYPE_FLOAT32,
        1,
        data.address,
        [cuda.cuuint64_t(16)],
        [cuda.cuuint64_t(64)],
        [cuda.cuuint32_t(4)],
        [cuda.cuuint32_t(1)],
        cuda.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        cuda.CUtensorMapSwizzle.CU_TENSOR_MAP_SWIZZLE_NONE,
        cuda.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_NONE,
        cuda.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )
    assert int(status) == 0
    assert result(k, "first_tile", tensor_map, count=4) == [5, 6, 7, 8]
