"""The shim's constants, structures and names, against the vendors' own bindings."""

import ctypes
import os
import struct

import pytest
from support import fake

from gpu_build_backend.templates.wheel.shim.drivers import Header, amd, library, nvidia
from gpu_build_backend.templates.wheel.shim.jit import compilers


def test_cuda_constants():
    from cuda.bindings import driver as cuda

    function = cuda.CUfunction_attribute
    device = cuda.CUdevice_attribute
    pairs = [
        (library.MAX_THREADS, function.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        (library.STATIC_SHARED, function.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        (nvidia.MAX_DYNAMIC_SHARED, function.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
        (nvidia.SM_MAJOR, device.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
        (nvidia.SM_MINOR, device.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR),
        (nvidia.MAX_SHARED_OPT_IN, device.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
        (library.DEVICE_ORDINAL, cuda.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL),
        (library.DISABLE_TIMING, cuda.CUevent_flags.CU_EVENT_DISABLE_TIMING),
        (library.NOT_INITIALIZED, cuda.CUresult.CUDA_ERROR_NOT_INITIALIZED),
        (library.NO_DEVICE, cuda.CUresult.CUDA_ERROR_NO_DEVICE),
        (library.CAPTURE_IMPLICIT, cuda.CUresult.CUDA_ERROR_STREAM_CAPTURE_IMPLICIT),
        (nvidia.COOPERATIVE, cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_COOPERATIVE),
        (nvidia.PORTABLE, cuda.CU_MEMHOSTALLOC_PORTABLE),
        (nvidia.DEVICE_MAP, cuda.CU_MEMHOSTALLOC_DEVICEMAP),
        (compilers.INPUT_PTX, cuda.CUjitInputType.CU_JIT_INPUT_PTX),
        (compilers.ERROR_LOG, cuda.CUjit_option.CU_JIT_ERROR_LOG_BUFFER),
        (compilers.ERROR_LOG_SIZE, cuda.CUjit_option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES),
    ]
    assert [ours for ours, _ in pairs] == [int(theirs) for _, theirs in pairs]


def test_cudas_launch_structures():
    from cuda.bindings import driver as cuda

    attribute = cuda.CUlaunchAttribute()
    attribute.id = cuda.CUlaunchAttributeID.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
    attribute.value.clusterDim.x = 5
    attribute.value.clusterDim.z = 6
    config = cuda.CUlaunchConfig()
    config.gridDimX = 1
    config.blockDimZ = 2
    config.sharedMemBytes = 3
    config.hStream = 4
    config.attrs = [attribute, attribute]
    config.numAttrs = 2
    header = Header.from_address(config.getPtr())
    by_name = (*header.grid, *header.block, header.shared, header.stream)
    assert by_name == struct.unpack_from("<" + Header.FORMAT, header) == (1, 0, 0, 0, 0, 2, 3, 4)
    listed = ctypes.string_at(
        header.attributes, header.attribute_count * nvidia.LAUNCH_ATTRIBUTE.size
    )
    found = list(nvidia.LAUNCH_ATTRIBUTE.iter_unpack(listed))
    assert found == [(nvidia.CLUSTER_DIMENSION, 5, 0, 6)] * 2


def test_hip_constants_structures_and_names():
    from hip import hip

    pairs = [
        (library.MAX_THREADS, hip.hipFunction_attribute.HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        (library.STATIC_SHARED, hip.hipFunction_attribute.HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        (library.DEVICE_ORDINAL, hip.hipPointer_attribute.HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL),
        (library.DISABLE_TIMING, hip.hipEventDisableTiming),
        (library.NO_DEVICE, hip.hipError_t.hipErrorNoDevice),
        (library.CAPTURE_IMPLICIT, hip.hipError_t.hipErrorStreamCaptureImplicit),
        (amd.MAPPED, hip.hipHostMallocMapped),
        (amd.COHERENT, hip.hipHostMallocCoherent),
        (ctypes.sizeof(amd.Properties), hip.hipDeviceProp_t().c_sizeof()),
    ]
    assert [ours for ours, _ in pairs] == [int(theirs) for _, theirs in pairs]
    theirs = hip.hipDeviceProp_t()
    ours = amd.Properties.from_address(int(theirs))
    ours.arch = b"gfx942"
    ours.shared = 65536
    assert (os.fsdecode(theirs.gcnArchName), theirs.sharedMemPerBlock) == ("gfx942", 65536)
    names = [name.removesuffix("R0600") for name in fake.SYMBOLS["amd"]]
    assert [name for name in names if not hasattr(hip, name)] == []


@pytest.mark.parametrize("vendor", [nvidia, amd])
def test_each_vendor_names_every_function(vendor):
    symbols = {getattr(vendor.Symbols, verb) for verb in library.Symbols.__annotations__}
    assert symbols <= set(fake.SYMBOLS[vendor.Driver.vendor])
