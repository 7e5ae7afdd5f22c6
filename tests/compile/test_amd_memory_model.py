"""The code for AMD follows the memory model in LLVM's AMDGPUUsage, and honours type punning."""

import re
import tempfile
from typing import NamedTuple

import pytest
from support import projects


class Scopes(NamedTuple):
    """The modifiers of a load and of a store of one scope."""

    load: str
    store: str


# From that document's code sequences for monotonic atomics.
DEVICE = {
    "gfx90a": Scopes("glc", ""),
    "gfx942": Scopes("sc1", "sc1"),
    "gfx1030": Scopes("glc dlc", ""),
    "gfx1100": Scopes("glc", ""),
    "gfx1201": Scopes("scope:SCOPE_DEV", "scope:SCOPE_DEV"),
}
SYSTEM = DEVICE | {
    "gfx942": Scopes("sc0 sc1", "sc0 sc1"),
    "gfx1201": Scopes("scope:SCOPE_SYS", "scope:SCOPE_SYS"),
}
INVALIDATION = r"buffer_wbinvl1_vol|buffer_inv sc|buffer_gl1_inv|global_inv scope:SCOPE_(DEV|SYS)"
WRITE_BACK = rb"\x00[\x00\x40\x80\xc0]\xa0\xe0\x00\x00\x00\x00"  # buffer_wbl2
WAIT = b"\x70\x0f\x8c\xbf"  # s_waitcnt vmcnt(0)

CPP = """
__device__ int total;
extern "C" __global__ void k(int* out) {
  __threadfence();
  *out = total;
}
"""
LLVM_IR = """
@total = global i32 0
define void @k(ptr %out) "gpu-kernel" {
  fence seq_cst
  %value = load i32, ptr @total
  store i32 %value, ptr %out
  ret void
}
"""
RUST = """
#![no_std]
use core::sync::atomic::{fence, Ordering};
#[no_mangle]
pub unsafe extern "gpu-kernel" fn k(total: *const i32, out: *mut i32) {
    fence(Ordering::SeqCst);
    *out = *total;
}
"""


def kernels_in(path):
    """Returns the assembly of each kernel in a kept file."""
    return dict(re.findall(r"(?ms)^(\w+):[^\n]*\n(.*?)^\.Lfunc_end", path.read_text()))


def modifiers(code, access):
    """Returns the cache modifiers of each vector load or store."""
    lines = re.findall(rf"(?:global|flat)_{access}_.*", code)
    return [" ".join(re.findall(r"\b(?:[gd]lc|sc[01]|scope:\w+)", line)) for line in lines]


@pytest.fixture(scope="module", params=DEVICE)
def target(request):
    return request.param


@pytest.fixture(scope="module")
def kernels(once, target):
    def fill(folder):
        files = {"k.cu": projects.KERNELS / "memory_model.cu"}
        project = projects.make(folder / "project", files, targets=" ".join(DEVICE))
        projects.build(project, settings={"gpu-build.keep-intermediates": str(folder)})

    return kernels_in(once("memory-model", fill) / f"demo.kernels/k.cu/{target}.s")


@pytest.fixture
def built(compiled, tmp_path):
    """Returns the image for gfx942 of some sources, and the assembly of their kernel k."""

    def get(files, module=""):
        settings = {"gpu-build.keep-intermediates": str(tmp_path / "kept")}
        image = compiled(files, module, targets="gfx942", settings=settings).data("gfx942")
        (kept,) = (tmp_path / "kept").rglob("gfx942.s")
        return image, kernels_in(kept)["k"]

    return get


@pytest.mark.parametrize("name", ["locked", "locked_by_libcu"])
def test_data_behind_a_lock_is_read_through_a_cache_that_the_fence_clears(kernels, name):
    acquired = re.split(INVALIDATION, kernels[name], maxsplit=1)[-1]
    assert acquired != kernels[name]
    assert modifiers(acquired, "load") == [""]


def test_arguments_and_constant_memory_are_still_scalar_loads(kernels):
    assert "s_load" in kernels["constants"]
    assert modifiers(kernels["constants"], "load") == []


@pytest.mark.parametrize("kind", ["hints", "hints_of_cub", "atomics"])
def test_loads_and_stores_have_their_scope(kernels, target, kind):
    for scope, expected in (("device", DEVICE[target]), ("system", SYSTEM[target])):
        code = kernels[f"{scope}_{kind}"]
        assert modifiers(code, "load") == [expected.load]
        assert modifiers(code, "store") == [expected.store]


@pytest.mark.parametrize("name", ["device_hints", "system_hints", "wide_hints"])
def test_a_polled_value_is_read_whole_in_each_round(kernels, target, name):
    (load,) = modifiers(kernels[name], "load")
    assert DEVICE[target].load in load or SYSTEM[target].load in load
    assert re.search(r"(?s)(\.LBB\w+):.*(global|flat)_load.*s_cbranch\w+ \1\b", kernels[name])


def test_a_grids_barrier_traps_unless_the_launch_is_cooperative(kernels):
    assert "s_trap 2" in kernels["grid_sync"]
    assert "s_trap" not in kernels["grid_is_valid"]


@pytest.mark.parametrize("name", ["punned", "punned_dynamic"])
def test_memory_that_is_written_as_another_type_is_read_again(kernels, name):
    assert re.search(r"ds_(read|load)_b32", kernels[name])


@pytest.mark.parametrize(
    "files",
    [
        pytest.param({"k.cu": CPP}, id="cuda"),
        pytest.param({"k.hip": CPP}, id="hip"),
        pytest.param({"k.ll": LLVM_IR}, id="llvm"),
        pytest.param({"k.rs": RUST}, id="rust", marks=pytest.mark.needs("rustc")),
    ],
)
def test_a_fence_works_in_each_language(built, files):
    image, code = built(files)
    assert modifiers(code.partition("buffer_inv")[2], "load") == [""]
    (write_back,) = re.finditer(WRITE_BACK, image)
    assert image.startswith(WAIT, write_back.end())


def test_a_fence_brings_no_path_of_the_build_into_the_image(built):
    image, _ = built({"k.cu": CPP}, "lineinfo = true")
    assert b".debug_line" in image and tempfile.gettempdir().encode() not in image


def test_dynamic_shared_arrays_of_linked_sources_are_one(built):
    files = {
        "a.cu": "extern __shared__ int integers[]; __device__ void clear() { integers[0] = 77; }",
        "b.cu": """
            extern __shared__ int words[];
            __device__ void clear();
            extern "C" __global__ void k(int* out) { words[0] = 55; clear(); *out = words[0]; }
        """,
    }
    _, code = built(files, "link = true")
    assert "0x4d" in code and not re.search(r", 55\b", code)


def test_dynamic_shared_arrays_of_llvm_ir_are_one(built):
    source = """
        @a = external addrspace(3) global [0 x i32]
        @b = external addrspace(3) global [0 x i32], align 4
        define void @k(ptr %out) "gpu-kernel" {
          store i32 55, ptr addrspace(3) @a
          store i32 77, ptr addrspace(3) @b
          %value = load i32, ptr addrspace(3) @a
          store i32 %value, ptr %out
          ret void
        }
    """
    _, code = built({"k.ll": source})
    assert "0x4d" in code and not re.search(r", 55\b", code)
