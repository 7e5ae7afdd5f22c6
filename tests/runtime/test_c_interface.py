"""The generated header, compiled as C and as C++, against the fake drivers."""

import pytest
from support import c_program, projects


@pytest.fixture(scope="module")
def library(once):
    return c_program.library(once)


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
    assert run(library, arch, arch) == [f"{c_program.SOURCE} {target} 11111111", launches]


@pytest.mark.no_gpu
def test_no_image_and_no_device(library):
    assert run(library, "sm_70", "sm_70")[0].startswith("no image runs on this device")
    assert run(library, "sm_90")[0] == "the driver has no such device"
