"""The two calls by which a kernel lets its launch overlap the one before it."""

import pytest
from support import wheels

SOURCE = """
__global__ void step(int* x) {
  cudaGridDependencySynchronize();
  *x += 1;
  cudaTriggerProgrammaticLaunchCompletion();
}
"""


@pytest.mark.parametrize("head", ["", "#include <cuda_runtime.h>", "#include <cuda_fp16.h>"])
def test_nvrtc_has_their_instructions(compiled, head):
    ptx = compiled({"k.cu": head + SOURCE}, targets="compute_90").data("compute_90")
    steps = [b"griddepcontrol.wait", b"ld.global", b"st.global", b"griddepcontrol.launch"]
    assert sorted(steps, key=ptx.index) == steps


def test_an_older_gpu_is_refused(refused):
    assert "sm_90" in refused({"k.cu": SOURCE}, targets="sm_80")


def test_amd_and_the_cpu_have_them(compiled):
    module = compiled({"k.cu": SOURCE}, targets=f"gfx942 {wheels.own_cpu()}")
    assert list(module.kernels) == ["step"]
