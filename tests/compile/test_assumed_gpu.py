"""assume-sm, and kernels that only some targets have."""

import pytest
from support.wheels import own_cpu

NEWER = """
__global__ void always(int* o) { *o = 1; }
#if __CUDA_ARCH__ > 800
static_assert(__CUDA_ARCH__ == 860);
__global__ void newer(int* o) { *o = 2; }
#endif
"""


def test_a_kernel_for_newer_gpus(compiled, capfd):
    compiled({"k.cu": NEWER}, targets="sm_86 gfx942")
    (warning,) = [line for line in capfd.readouterr().err.splitlines() if "warning" in line]
    assert "no kernel newer for gfx942" in warning and "assume-sm" in warning
    module = compiled({"k.cu": NEWER}, "assume-sm = 86", targets=f"sm_86 gfx942 {own_cpu()}")
    assert [sorted(image.kernels) for image in module.images.values()] == [["always", "newer"]] * 3
    assert "warning" not in capfd.readouterr().err


@pytest.mark.parametrize("module", ["", "link = true"])
def test_a_narrowed_source_gets_no_warning(compiled, capfd, module):
    files = {"k.cu": NEWER, "all.cu": "__global__ void all() {}"}
    sources = '["all.cu", { path = "k.cu", targets = "nvidia" }]'
    assert "newer" in compiled(files, module, targets="sm_86 gfx942", sources=sources).kernels
    assert "warning" not in capfd.readouterr().err


def test_an_error_in_a_branch_for_old_gpus_names_the_key(refused):
    source = f"#if __CUDA_ARCH__ < 800\n#error too old\n#endif\n{NEWER}"
    assert "assume-sm = 80" in refused({"k.cu": source}, targets="gfx942")


@pytest.mark.parametrize(
    ("declared", "built", "expected"),
    [
        ("sm_90 gfx942", "gfx942", 800),
        ("nvidia amd", "gfx942", 750),
        ("sm_70 compute_90", "gfx942", 700),
        ("gfx942", "gfx942", 750),
        ("native", "sm_86 gfx942", 800),
        ("sm_90", own_cpu(), 800),
    ],
)
def test_the_default_follows_the_oldest_declared_gpu(compiled, declared, built, expected):
    table = 'kernels.always.constants = { arch = "__CUDA_ARCH__", listed = "__CUDA_ARCH_LIST__" }'
    files = {"k.cu": "__global__ void always(int* o) { *o = 1; }"}
    module = compiled(files, table, targets=declared, settings={"gpu-build.targets": built})
    image = module.images[built.split()[-1]]
    assert image.kernels["always"].constants == {"arch": expected, "listed": expected}
