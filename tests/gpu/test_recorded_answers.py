"""The recorded answers are what a real GPU gives, whether NVRTC or nvcc compiles the table."""

import os

import pytest
from support import projects

from gpu_build_backend.templates.selftest.answers import compare, sources
from gpu_build_backend.templates.selftest.answers.table import GROUPS

pytestmark = pytest.mark.gpu
TARGET = "sm_90 compute_80"


@pytest.fixture(scope="module", params=sources.DISTRIBUTIONS)
def installed(request, once, site):
    compiler = request.param
    if "GPU_BUILD_TEST_WHEELS" in os.environ:
        return site(sources.DISTRIBUTIONS[compiler])

    def fill(folder):
        files = sources.project(GROUPS.values(), TARGET, [False, True], compiler)
        wheel = projects.build(projects.write(folder / "project", files))
        projects.install(wheel, folder / "site")

    return once(f"answers-{compiler}", fill) / "site"


@pytest.mark.parametrize("fast_math", [False, True], ids=["plain", "fast_math"])
@pytest.mark.parametrize("name", GROUPS)
def test_the_gpu_gives_the_recorded_answers(load, installed, name, fast_math):
    group = GROUPS[name]
    module = load(*sources.module_name(group, fast_math).split("."), folder=installed)
    found = list(compare.differences(module, group, fast_math))
    assert not found, "\n".join(found)
