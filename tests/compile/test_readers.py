"""The readers of images, manifests and wheels: against other tools, and on damaged input."""

import importlib.metadata
import lzma
import re
import tracemalloc
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import projects

from gpu_build_backend import shim
from gpu_build_backend.backends.amd import hsaco
from gpu_build_backend.backends.nvidia import cubin, ptx
from gpu_build_backend.cli import main, subjects
from gpu_build_backend.model import manifest as manifests
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.templates.wheel.shim.jit.cubin import parameter_sizes

SEEDED = settings(
    derandomize=True, max_examples=120, deadline=None, suppress_health_check=list(HealthCheck)
)
DAMAGE = st.tuples(
    st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.integers(0, 255)), max_size=12),
    st.floats(0.5, 2),
)


@pytest.fixture(scope="module")
def module(wheel):
    return subjects.load(str(wheel("by_python"))).modules[0]


def image_file(module, target, folder):
    (image,) = (image for image in module.manifest.images if image.target == target)
    return image, projects.write(folder, {"image": module.data(image)}) / "image"


def damaged(data, damage):
    changes, kept = damage
    data = bytearray(data)
    for where, byte in changes:
        data[int(where * len(data))] = byte
    return bytes(data[: int(kept * len(data))])


@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_100", "sm_120"])
def test_cubins_against_cuobjdump(module, tmp_path, target):
    tool = importlib.metadata.distribution("nvidia-cuda-cuobjdump").locate_file(
        "nvidia/cu13/bin/cuobjdump"
    )
    image, path = image_file(module, target, tmp_path)
    usage, dump = (projects.run(tool, flag, path).stdout for flag in ("-res-usage", "-elf"))
    theirs = {
        name: tuple(map(int, rest))
        for name, *rest in re.findall(
            r"Function (\S+):\s+REG:(\d+) STACK:(\d+) SHARED:(\d+)", usage
        )
    }
    assert len(theirs) == len(image.kernels) == 14 and f"sm={target[3:]}" in dump.replace(" ", "")
    for entry in image.kernels.values():
        registers, stack, shared = theirs[entry.symbol]
        shared = shared if target == "sm_75" else max(shared - 1024, 0)  # less the driver's own
        assert (registers, stack, shared) == (entry.registers, entry.stack, entry.shared)
        section = dump.split(f"\n.nv.info.{entry.symbol}\n")[1].split("\n\n")[0]
        found = sorted(
            [int(n, 16) for n in each]
            for each in re.findall(r"Ordinal : (\w+)\s+Offset +: (\w+)\s+Size +: (\w+)", section)
        )
        assert [each[1:] for each in found] == [
            list(pair) for pair in zip(entry.offsets, entry.sizes, strict=True)
        ]
    assert parameter_sizes(path.read_bytes()) == {
        entry.symbol: entry.sizes for entry in image.kernels.values()
    }


@pytest.mark.needs("llvm-readobj-22")
@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_hsacos_against_llvm(module, tmp_path, target):
    image, path = image_file(module, target, tmp_path)
    dump = projects.run("llvm-readobj-22", "--notes", "--file-header", path).stdout
    blocks = {
        re.search(r"\n    \.name: +(\S+)", text)[1]: text
        for text in re.split(r"\n  - (?=\.)", dump)[1:]
    }
    assert f"AMDGCN_{target.upper()}" in dump and len(blocks) == len(image.kernels)
    for entry in image.kernels.values():
        text = blocks[entry.symbol]
        found = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(?!hidden| )", text)
        assert [tuple(map(int, each)) for each in found] == list(
            zip(entry.offsets, entry.sizes, strict=True)
        )
        numbers = [
            int(re.search(rf"\.{key}: +(\d+)", text)[1])
            for key in ("vgpr_count", "group_segment_fixed_size")
        ]
        assert numbers == [entry.registers, entry.shared]


@pytest.fixture(scope="module")
def small(wheel):
    module = subjects.load(str(wheel("gpus_only"))).modules[0]
    return {image.kind: module.data(image) for image in module.manifest.images} | {
        "manifest": manifests.encode(module.manifest)
    }


@pytest.mark.parametrize("kind", ["cubin", "hsaco", "ptx", "manifest"])
@SEEDED
@given(DAMAGE)
def test_damage_is_read_or_refused(small, kind, damage):
    read = {
        "cubin": cubin.read,
        "hsaco": hsaco.read,
        "ptx": ptx.read,
        "manifest": manifests.decode,
    }[kind]
    try:
        read(damaged(small[kind], damage), "name")
    except BuildError as error:
        assert str(error).startswith("name ")
    else:
        assert damage[1] > 0.95 or kind == "ptx"  # a cut-off file is never taken for whole


@SEEDED
@given(DAMAGE)
def test_verify_passes_a_damaged_wheel_only_if_its_contents_are_whole(wheel, tmp_path, damage):
    def contents(path):
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    path = (
        projects.write(tmp_path, {"a.whl": damaged(wheel("gpus_only").read_bytes(), damage)})
        / "a.whl"
    )
    assert main(["verify", str(path)]) == 1 or contents(path) == contents(wheel("gpus_only"))


def test_decompression_stops_at_the_recorded_size():
    bomb = lzma.compress(bytes(100 << 20), preset=0)
    tracemalloc.start()
    with pytest.raises(ValueError, match="hash"):
        shim.unpack(bomb, "xz", 0, 1000, "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5 << 20
    with pytest.raises(ValueError, match="out of range"):
        shim.unpack(bomb, "xz", 0, 2 << 30, "")


def test_oversized_and_newer_files_are_refused(small, wheel, monkeypatch):
    with pytest.raises(BuildError, match=r"format 4.*Upgrade"):
        manifests.decode(small["manifest"].replace(b'"format":3', b'"format":4'), "name")
    with pytest.raises(BuildError, match="damaged"):
        manifests.decode(b'{"format":1,"x":' + b"[" * 100_000, "name")
    monkeypatch.setattr(manifests, "MAX_MANIFEST_BYTES", 100)
    with pytest.raises(BuildError, match="over 100 bytes"):
        subjects.load(str(wheel("gpus_only")))
    monkeypatch.setattr(shim, "MAX_IMAGE_BYTES", 100)
    with pytest.raises(BuildError, match="larger than 100"):
        cubin.read(small["cubin"], "name")
