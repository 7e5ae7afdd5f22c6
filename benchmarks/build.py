"""Build times and wheel sizes: python benchmarks/build.py [peer release amd scaling ...].

Needs nvcc on PATH, and this checkout installed with its nvidia, amd and test extras.
"""

import os
import re
import shutil
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import common

from gpu_build_backend.backends import host
from gpu_build_backend.backends.amd import toolkit
from gpu_build_backend.backends.nvidia.cubin import ELF
from gpu_build_backend.binary import elf
from gpu_build_backend.cli import subjects

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support import corpus, projects

WORK = Path(common.SCRATCH.name)
ARCHS = (75, 80, 86, 89, 90, 120)
CORES = len(os.sched_getaffinity(0))
ROUNDS = 3
RELEASE = "95824f5"  # 0.2.0
CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(peer NONE)
file(GLOB sources kernels/*.cu)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_custom_command(OUTPUT ${name}.fatbin COMMAND nvcc -fatbin %s ${source} -o ${name}.fatbin)
  list(APPEND outputs ${CMAKE_BINARY_DIR}/${name}.fatbin)
endforeach()
add_custom_target(kernels ALL DEPENDS ${outputs})
install(FILES ${outputs} DESTINATION demo)
"""


def timed(action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def build(
    folder: Path, backend: str = "gpu_build_backend", cold: bool = False, site: Path | str = ""
) -> float:
    """Returns the seconds of one build, by the backend that is installed in `site` if given."""
    if cold:
        shutil.rmtree(WORK / "cache", ignore_errors=True)
    shutil.rmtree(folder / "build", ignore_errors=True)
    code = f"import {backend} as backend; backend.build_wheel('dist')"
    return timed(lambda: projects.python(code, site, cwd=folder))


def wheel_of(folder: Path) -> Path:
    return next(folder.glob("dist/*.whl"))


def published() -> dict[str, str]:
    """The files that nvcc builds with no flags. Both sides get the same text."""
    sources = corpus.download(WORK / "corpus")
    files = {f"kernels/{path.name}": path.read_text() for path in (WORK / "corpus").rglob("*.h")}
    for path in corpus.that_nvcc_builds(sources, shutil.which("nvcc")):
        files[f"kernels/{path.name}"] = path.read_text()
    return files


def our_project(name: str, files: dict[str, str], wanted: str) -> Path:
    return projects.make(WORK / name, files, targets=wanted, sources='"kernels/*.cu"')


def peer(files: dict[str, str]) -> None:
    ours = our_project("ours", files, " ".join(f"sm_{arch}" for arch in ARCHS))
    base = {"pyproject.toml": projects.HEAD.format(name="demo"), "src/demo/__init__.py": ""}
    flags = " ".join(f"-gencode arch=compute_{arch},code=sm_{arch}" for arch in ARCHS)
    theirs = projects.write(WORK / "theirs", base | files | {"CMakeLists.txt": CMAKE % flags})
    plain = projects.write(WORK / "plain", base)
    steps = {
        "CMake with nvcc": lambda: build(theirs, "scikit_build_core.build"),
        "cold": lambda: build(ours, cold=True),
        "no change": lambda: build(ours),
        "plain setuptools": lambda: build(plain, "setuptools.build_meta"),
    }
    samples = [[step() for step in steps.values()] for _ in range(ROUNDS)]
    seconds = dict(zip(steps, map(statistics.median, zip(*samples, strict=True)), strict=True))
    sizes = [wheel_of(folder).stat().st_size for folder in (ours, theirs)]
    print(
        f"{sum(name.endswith('.cu') for name in files)} files, {len(ARCHS)} targets, {CORES} cores"
    )
    print("  " + ", ".join(f"{name} {value:.2f} s" for name, value in seconds.items()))
    print(f"  wheels: ours {sizes[0]:,} bytes, the peer's {sizes[1]:,}")
    common.goal("3 x cold / peer", 3 * seconds["cold"] / seconds["CMake with nvcc"], 1)
    common.goal("no change / plain", seconds["no change"] / seconds["plain setuptools"], 1.5)
    common.goal("wheel / peer's", sizes[0] / sizes[1], 0.7)
    projects.write(ours, {"kernels/cone.cu": files["kernels/cone.cu"] + "// edited"})
    log = projects.hook(ours, "build_wheel", "dist").stderr
    print("  after one edit, ran:", re.findall(r"\[\d+/\d+\] (.*)", log))


def installed(revision: str) -> Path:
    """Installs the backend of a commit into a folder of its own."""
    site = WORK / f"site-{revision}"
    url = f"git+{projects.ROOT.as_uri()}@{revision}"
    projects.run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, url)
    return site


def release(files: dict[str, str]) -> None:
    """Compares the last commit with the last release, which take turns on the same projects."""
    head = projects.run("git", "rev-parse", "HEAD", cwd=projects.ROOT).stdout.strip()
    sites = [installed(head), installed(RELEASE)]
    portable = {name: text for name, text in files.items() if "tex2D" not in text}
    work = {
        "NVIDIA": our_project("nvidia", files, " ".join(f"sm_{arch}" for arch in ARCHS)),
        "AMD": our_project("two", portable, "gfx942 gfx1100"),
        "CPU": our_project("cpu", portable, "cpu-x86_64_v3"),
        "saxpy for all": projects.make(WORK / "all", targets="nvidia amd cpu"),
    }
    # The C launcher is compiled once on a machine, so it would only blur the comparison.
    os.environ["GPU_BUILD_LAUNCHER"] = "python"
    for name, folder in work.items():
        samples = defaultdict(list)
        for site in sites * ROUNDS:
            samples["cold", site].append(build(folder, cold=True, site=site))
            samples["no change", site].append(build(folder, site=site))
        for kind in ("cold", "no change"):
            ours, released = (statistics.median(samples[kind, site]) for site in sites)
            text = f"{name}, {kind}, {ours:.2f} s / the release's {released:.2f} s"
            common.goal(text, ours / released, 1)
    del os.environ["GPU_BUILD_LAUNCHER"]


def amd(files: dict[str, str]) -> None:
    files = {name: text for name, text in files.items() if "tex2D" not in text}
    folder = our_project("amd", files, "gfx942 gfx1100")
    zig, header = host.ZIG.locate(), toolkit.HIP_HEADER.locate() / "hiprtc_runtime.h"
    flags = "-x hip --cuda-device-only --no-gpu-bundle-output -nogpuinc -nogpulib -nostdinc -O3 -S"
    command = [zig / "zig", "clang", *flags.split(), "-D__HIPCC_RTC__", "-include", header]
    command += ["-DM_PI=3.141592653589793", f"-I{WORK}", "-o", os.devnull]
    projects.write(WORK, {"cuda_fp16.h": ""})
    jobs = [
        [*command, f"--offload-arch={arch}", source]
        for source in folder.glob("kernels/*.cu")
        for arch in ("gfx942", "gfx1100")
    ]
    with ThreadPoolExecutor(CORES) as executor:
        plain = timed(lambda: list(executor.map(lambda job: projects.run(*job), jobs)))
    print(
        f"AMD, {len(jobs)} jobs: {build(folder, cold=True):.1f} s; one clang call for each {plain:.1f} s"
    )


def scaling(files: dict[str, str]) -> None:
    code = "import gpu_build_backend as b, resource; b.build_wheel('dist'); print(resource.getrusage(0).ru_maxrss)"
    for count in (20, 200):
        text = files["kernels/cone.cu"]
        copies = {
            f"k{n}.cu": re.sub(r"(__global__\s+void\s+\w+)", rf"\1_{n}", text) for n in range(count)
        }
        folder = projects.make(
            WORK / f"many{count}", copies, targets=" ".join(f"sm_{n}" for n in ARCHS)
        )
        shutil.rmtree(WORK / "cache", ignore_errors=True)
        start = time.perf_counter()
        peak = int(projects.python(code, cwd=folder).stdout.splitlines()[-1]) / 1024
        seconds = time.perf_counter() - start
        (module,) = subjects.load(str(wheel_of(folder))).modules
        size = sum(image.size for image in module.manifest.images) / 2**20
        print(f"{count} files: {seconds:.1f} s, main process {peak:.0f} MiB, images {size:.0f} MiB")


def point_at_backend(folder: Path) -> Path:
    if not (WORK / "backend").exists():
        projects.run(sys.executable, "-m", "build", "-o", WORK / "backend", projects.ROOT)
    return projects.point_at(folder, next((WORK / "backend").glob("*.whl")).as_uri())


def isolated(_: dict[str, str]) -> None:
    """The saxpy sample. Cold means an empty build cache; the front ends keep their downloads."""
    folder = point_at_backend(projects.copy_sample("saxpy", WORK / "saxpy"))
    for tool in (["pip", "wheel", "--no-deps", "."], ["uv", "build", "--wheel"]):
        shutil.rmtree(WORK / "cache", ignore_errors=True)
        command = (sys.executable, "-m", *tool)
        cold, warm = (timed(lambda c=command: projects.run(*c, cwd=folder)) for _ in range(2))
        print(f"isolated {tool[0]} {tool[1]}: cold {cold:.1f} s, warm {warm:.1f} s")


def code(files: dict[str, str]) -> None:
    """Compares machine code with that of nvcc from the same CUDA release, which is 13."""

    def sections(data: bytes) -> dict[str, bytes]:
        with elf.opened(data, "", ELF) as file:
            return {s.name: s.data() for s in file.iter_sections() if s.name.startswith(".text.")}

    folder = our_project("code", files, "sm_90")
    point_at_backend(folder)
    projects.run(
        sys.executable, "-m", "uv", "build", "--wheel", "-C", "gpu-build.cuda=13", cwd=folder
    )
    same = total = 0
    (module,) = subjects.load(str(wheel_of(folder))).modules
    for image in module.manifest.images:
        projects.run("nvcc", "-cubin", "-arch=sm_90", image.source, "-o", "nvcc.cubin", cwd=folder)
        ours, theirs = sections(module.data(image)), sections((folder / "nvcc.cubin").read_bytes())
        total += len(theirs)
        for name, text in theirs.items():
            same += ours.get(name) == text
            if ours.get(name) != text:
                print(f"  {name[6:]} differs: {len(ours.get(name, b''))} bytes, nvcc's {len(text)}")
    print(f"{same} of {total} kernels have nvcc's machine code, byte for byte")


def main() -> None:
    os.environ["GPU_BUILD_CACHE_DIR"] = str(WORK / "cache")
    files = published()
    for part in sys.argv[1:] or ["peer", "release", "amd", "scaling", "isolated", "code"]:
        globals()[part](files)


if __name__ == "__main__":
    main()
