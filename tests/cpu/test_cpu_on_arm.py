"""The images for aarch64, run by an emulator. A small C program stands in for the shim."""

from pathlib import Path

import pytest
from support import projects
from support.projects import KERNELS

from gpu_build_backend.backends import host

ROOT = Path("/usr/aarch64-linux-gnu")
LAUNCHER = """
#include "state.h"
extern "C" {
int printf(const char*, ...);
void* dlopen(const char*, int);
void* dlsym(void*, const char*);
[[noreturn]] void exit(int);

[[noreturn]] void _start() {
  using namespace gpu_build;
  static int in[512], out[4];
  for (int index = 0; index < 512; index++) in[index] = index;
  void* pointers[] = {in, out};
  void* arguments[] = {&pointers[0], &pointers[1]};
  Extent extent{uintptr_t(in), sizeof in, "the input", true, 0};
  void* image = dlopen("./image.so", 2);
  auto launch = (int (*)(Request*))dlsym(image, "gpu_build_launch");
  const char* names[] = {"gpu_build_kernel.tree_sum", "gpu_build_kernel.shuffle_sum"};
  for (const char* name : names) {
    for (int& each : out) each = 0;
    Request request{(Kernel*)dlsym(image, name), arguments, &extent, 1, {4, 1, 1}, {128, 1, 1}, 512, 0};
    int status = launch(&request);
    printf("%d %d %d %s\\n", status, out[0], out[3], request.message);
    extent.size -= 4;
  }
  exit(0);
}
}
"""


@pytest.mark.needs("qemu-aarch64")
@pytest.mark.parametrize("target", ["cpu-aarch64", "cpu-checked-aarch64"])
def test_barriers_warps_and_checks(compiled, tmp_path, target):
    # A job cuts its kernels at their barriers once, as for the first of its targets.
    targets = target if "checked" in target else f"cpu-x86_64 {target}"
    built = compiled({"k.cu": KERNELS / "together.cu"}, targets=targets)
    projects.write(tmp_path, {"image.so": built.data(target), "main.cpp": LAUNCHER})
    flags = ["--target=aarch64-linux-gnu", "-std=c++20", "-ffreestanding", "-fno-exceptions"]
    flags += [f"-I{projects.ROOT}/templates/device/cpu", f"-isystem{host.ZIG.locate()}/lib/include"]
    projects.run(*host.zig("clang"), *flags, "-fPIC", "-c", "main.cpp", cwd=tmp_path)
    loader = "--dynamic-linker=/lib/ld-linux-aarch64.so.1"
    link = [*host.zig("ld.lld"), "-pie", loader, "main.o", ROOT / "lib/libc.so.6", "-o", "main"]
    projects.run(*link, cwd=tmp_path)
    output = projects.run("qemu-aarch64", "-L", ROOT, "./main", cwd=tmp_path, timeout=60).stdout
    tree, shuffled = output.splitlines()
    assert tree == f"0 {sum(range(128))} {sum(range(384, 512))} "
    if "checked" in target:
        assert "at byte 2044 is outside the input" in shuffled
    else:
        assert shuffled == tree
