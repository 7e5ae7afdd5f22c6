"""The context and the stream that a launch goes to, against fake drivers."""

import contextlib
from types import SimpleNamespace

import pytest
from support import fake, projects
from support.launches import REPEATS, Foreign, pretend_cupy, sent

TESTS = projects.ROOT / "tests"


@pytest.fixture
def cuda(load, launcher, attach):
    kernels = load(launcher)
    kernels.fake = attach(kernels, "sm_90", "sm_90")
    return kernels


def waits(k):
    """Each pair of a stream and the one that was made to wait for it."""
    firsts = [call[2] for call in k.fake.calls if call[0] == "EventRecord"]
    thens = [call[1] for call in k.fake.calls if call[0] == "StreamWaitEvent"]
    return list(zip(firsts, thens, strict=True))


def test_a_launch_stays_in_a_green_context_of_its_device(cuda):
    arrays = [cuda.gpu.empty(4, "float32", device) for device in (0, 1)]
    cuda.fake.enter(fake.GREEN)
    for x in (arrays[0], Foreign(cuda)):
        sent(cuda, "saxpy", 4, 0.5, x, x)
    assert {launch.context for launch in cuda.fake.launches} == {fake.GREEN}
    sent(cuda, "saxpy", 4, 0.5, arrays[1], None)
    assert (cuda.fake.launches[-1].device, cuda.fake.context) == (1, fake.GREEN)


def test_a_launch_stays_in_the_callers_own_context(load, launcher, attach):
    k = load(launcher)
    k.fake = attach(k, "sm_90")
    array = Foreign(k)
    sent(k, "saxpy", 4, 0.5, array.address, None)
    k.fake.enter(fake.OWN)
    for x in (array, array.address):
        sent(k, "saxpy", 4, 0.5, x, None)
    assert [launch.context for launch in k.fake.launches] == [None] * 3 + [fake.OWN] * 6
    assert not k.fake.count("CtxSynchronize")


def test_what_lives_in_the_primary_context_is_ordered_with_the_callers(load, attach):
    k = load("ordinary")
    k.fake = attach(k, "sm_90")
    k.gpu.load()
    k.fake.enter(fake.OWN)
    steps = []
    k.fake.CtxSynchronize = lambda *_: steps.append((k.fake.context, len(k.fake.launches)))
    k.tuned[1, 1](None)  # its image has variables
    assert steps == [(fake.OWN, 0), (None, 0), (fake.OWN, 1), (None, 1)]
    k.exact[1, 1](0, 0, k.gpu.empty(7, "float32"))
    assert [launch.context for launch in k.fake.launches] == [None, None]
    assert k.fake.context == fake.OWN


def test_each_launch_on_a_side_stream_is_ordered_in_a_capture(k):
    k.fake.capturing = {50}
    for _ in range(2):
        k.saxpy.configure(1, 1, stream=60)(4, 0.5, Foreign(k, stream=50), None)
    assert waits(k) == [(50, 60), (60, 50)] * 2


@pytest.mark.parametrize("streams", [(1, 50), (50, 1), (70, 50)])
def test_the_stream_that_is_captured_takes_the_launch(k, streams):
    k.fake.capturing = {50}
    k.saxpy[1, 1](4, 0.5, *(Foreign(k, stream=stream) for stream in streams))
    assert k.fake.launches[-1].stream == 50 and not waits(k)


def test_old_rocm_cannot_capture_a_cooperative_launch(load, attach):
    for version, is_refused in ((60_342_134, True), (60_443_482, False)):
        k = load("by_python", again=True)
        k.fake = attach(k, "gfx942")
        k.fake.version = version
        k.fake.capturing = {50}
        k.nothing.configure(1, 1, cooperative=True, stream=60)()
        refusal = pytest.raises(k.gpu.Error, match=r"ROCm 6\.3 would run a cooperative launch")
        with refusal if is_refused else contextlib.nullcontext():
            k.nothing.configure(1, 1, cooperative=True, stream=50)()
        assert len(k.fake.launches) == (1 if is_refused else 2)


def test_cupy_12_is_asked_for_its_stream_on_the_launchs_device(k, monkeypatch):
    entered = [0]

    @contextlib.contextmanager
    def device(index):
        entered.append(index)
        yield
        entered.pop()

    def get_current_stream():
        return SimpleNamespace(ptr=30 + entered[-1])

    pretend_cupy(k, monkeypatch, get_current_stream, "12.3.0", Device=device)
    for index in (0, 1):
        sent(k, "saxpy", 4, 0.5, k.gpu.empty(4, "float32", index), None)
        assert k.fake.launches[-1].stream == 30 + index


def test_another_vendors_framework_lends_no_stream(k, monkeypatch):
    cuda = pretend_cupy(k, monkeypatch, lambda index: SimpleNamespace(ptr=30))
    cuda.runtime.is_hip = not cuda.runtime.is_hip
    sent(k, "nothing")
    assert k.fake.launches[-1].stream == 0


def test_a_grid_of_0_does_nothing_only_with_an_empty_array(k):
    full, empty = k.gpu.empty(4, "float32"), k.gpu.empty(0, "float32")
    sent(k, "saxpy", 4, 0.5, full, full)
    for _ in range(3):
        k.saxpy.configure(1, 1)(4, 0.5, full, full)
    for launch in (k.saxpy[0, 1], k.saxpy[(2, 0), 1], k.saxpy.configure(0, 1)):
        for _ in range(3):
            launch(0, 0.5, full, empty)
        with pytest.raises(ValueError, match=r"grid is .*CuPy would have read 0 as 1"):
            launch(0, 0.5, full, full)
        with pytest.raises(TypeError, match="'a'"):
            launch(0, "half", full, empty)
    k.last_of[0, 1]((empty, 0), None)
    with pytest.raises(ValueError, match="block must be"):
        k.saxpy[1, 0](0, 0.5, empty, empty)
    assert len(k.fake.launches) == 6


def test_other_wheels_arrays_wait_for_nothing(site, launcher, tmp_path):
    code = f"""
        import numpy
        from support import fake, launches
        driver = fake.install("nvidia", "sm_90")
        from {launcher} import kernels
        from gpus_only import kernels as new
        from format_2 import kernels as old
        for maker in (new, old):
            x = maker.gpu.empty(4, "float32")
            print(*(launches.path_taken(kernels.saxpy[1, 1], 4, 0.5, x, x) for _ in range(3)))
            for wrong in (maker.gpu.empty(4, "int32"), maker.gpu.empty(1, numpy.dtype("f8,f8,f8"))):
                try:
                    kernels.cells[1, 1](wrong, None)
                except TypeError:
                    print("refused")
        print(driver.count("CtxSynchronize"))
    """
    stored = projects.install(TESTS / "stored/format_2-1.0-py3-none-any.whl", tmp_path)
    done = projects.python(code, site(launcher), site("gpus_only"), stored, TESTS)
    fast = REPEATS[launcher]
    assert done.stdout.split() == [
        *("checked", "checked", fast, "refused", "refused"),
        *("checked", fast, fast, "refused", "refused"),
        "0",
    ]


@pytest.mark.parametrize("launches_before", [None, 0, 1, 3])
def test_a_finaliser_launches_while_python_exits(site, launcher, launches_before):
    code = f"""
        import numpy, os, sys
        from support import fake
        from {launcher} import kernels

        class Last:
            driver = fake.install("nvidia", "sm_90")
            ones = numpy.ones(4, "f4")
            def launch(self):
                x = kernels.gpu.to_device(self.ones)
                kernels.saxpy[1, 1](4, 0.5, x, x)
                kernels.last_of[1, 1]((x, 4), None)
                return x.to_host()[0]
            def __del__(self):
                os.write(1, b"%d %d" % (sys.meta_path is None, self.launch() + self.launch()))
                os.write(1, b" %d" % len(self.driver.launches))

        last = Last()
        if {launches_before is not None}:
            kernels.gpu.available()
        for _ in range({launches_before or 0}):
            last.launch()
    """
    done = projects.python(code, site(launcher), TESTS)
    assert not done.stderr, done.stderr
    assert done.stdout == f"1 2 {4 + 2 * (launches_before or 0)}"


@pytest.mark.no_gpu
def test_the_c_header_stays_in_a_green_context(tmp_path):
    program = """
        #include <gpu_build.h>
        int run(int index) {
            gpu_build_device device;
            return gpu_build_open(&device, index) || gpu_build_synchronize(&device, 0);
        }
    """
    library = tmp_path / "run.so"
    flags = ("-shared", "-fPIC", f"-I{projects.ROOT / 'templates/host'}", "-o", library)
    projects.run("gcc", *flags, "-xc", "-", input=program)
    code = f"""
        import ctypes
        from support import fake
        driver = fake.install("nvidia", "sm_90", "sm_90")
        driver.enter(fake.GREEN)
        driver.StreamSynchronize = lambda *_: print(driver.current, driver.context == fake.GREEN)
        for index in (0, 1):
            assert ctypes.CDLL({str(library)!r}).run(index) == 0 and driver.context == fake.GREEN
    """
    assert projects.python(code, TESTS).stdout == "0 True\n1 False\n"
