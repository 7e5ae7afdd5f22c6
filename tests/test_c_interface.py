"""The generated header, compiled as C and as C++, against the fake drivers."""

import pytest
from support import projects

from gpu_build_backend.cli import main

PROGRAM = r"""
#include "k.h"

#ifdef __cplusplus
extern "C"
#endif
void run(void) {
    gpu_build_device device;
    gpu_build_module module;
    gpu_build_function function;
    const gpu_build_image *image;
    const gpu_build_config config = {{2, 1, 1}, {64, 1, 1}, 0, (void *)5};
    int n = 7;
    void *params[k_saxpy_param_count] = {&n, &n, &image, &image};
    gpu_build_status status = gpu_build_open(&device, 1);
    if (!status) status = gpu_build_pick(&device, k_images, k_image_count, "saxpy", &image);
    if (status) {
        puts(gpu_build_message(status));
        return;
    }
    printf("%s %s ", image->source, image->target);
    printf("%d", gpu_build_load(&device, image->data, image->size - 1, &module) == GPU_BUILD_BAD_IMAGE);
    printf("%d", gpu_build_load(&device, image->data, image->size / 2, &module) == GPU_BUILD_BAD_IMAGE);
    printf("%d", gpu_build_load(&device, image->data, image->size, &module) == GPU_BUILD_OK);
    printf("%d", gpu_build_get_function(&module, gpu_build_find_kernel(image, "x"), &function) == GPU_BUILD_NO_KERNEL);
    printf("%d", gpu_build_get_function(&module, gpu_build_find_kernel(image, "saxpy"), &function) == GPU_BUILD_OK);
    printf("%d", gpu_build_launch(&function, &config, params, 3) == GPU_BUILD_BAD_COUNT);
    printf("%d", gpu_build_launch(&function, &config, params, 4) == GPU_BUILD_OK);
    printf("%d\n", gpu_build_unload(&module) == GPU_BUILD_OK);
}
"""
SOURCE = "it's ??= é.cu"


@pytest.fixture(scope="module")
def library(once):
    def fill(out):
        targets = "sm_80 sm_90a compute_75 gfx942 gfx942:xnack+ gfx11-generic"
        folder = projects.make(
            out / "p", {SOURCE: projects.SAXPY}, 'c-header = "k.h"', targets=targets
        )
        assert main(["build", str(folder), "--headers", str(out)]) == 0
        for compiler, standard in (("g++", "c++11"), ("gcc", "c99")):
            flags = [
                "-Wall",
                "-Wextra",
                "-Werror",
                "-pedantic",
                f"-std={standard}",
                "-shared",
                "-fPIC",
                f"-I{out}",
            ]
            projects.run(
                compiler, *flags, f"-x{standard[:-2]}", "-", "-o", out / "run.so", input=PROGRAM
            )

    return once("c-interface", fill) / "run.so"


def run(library, *archs):
    code = f"""
        import ctypes
        from support import fake
        driver = fake.install({"amd" if archs[0][0] == "g" else "nvidia"!r}, *{archs!r})
        driver.sizes, before = [4], driver.current
        ctypes.CDLL({str(library)!r}).run()
        ctypes.CDLL(None).fflush(None)
        print([(each.device, each.shape, each.stream, each.args) for each in driver.launches])
        assert driver.current == before and driver.count("ModuleUnload") == driver.count("ModuleLoadData")
    """
    return projects.python(code, projects.ROOT / "tests").stdout.splitlines()


@pytest.mark.no_gpu
@pytest.mark.parametrize(
    ("arch", "target"),
    [
        ("sm_89", "sm_80"),
        ("sm_90", "sm_90a"),
        ("sm_87", "compute_75"),
        ("gfx942:sramecc+:xnack-", "gfx942"),
        ("gfx942:sramecc+:xnack+", "gfx942:xnack+"),
        ("gfx1102", "gfx11-generic"),
    ],
)
def test_load_launch_and_unload(library, arch, target):
    launches = str([(1, (2, 1, 1, 64, 1, 1, 0), 5, [b"\7\0\0\0"])])
    assert run(library, arch, arch) == [f"{SOURCE} {target} 11111111", launches]


@pytest.mark.no_gpu
def test_no_image_and_no_device(library):
    assert run(library, "sm_70", "sm_70")[0].startswith("no image runs on this device")
    assert run(library, "sm_90")[0] == "the driver has no such device"
