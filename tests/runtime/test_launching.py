"""The shim against fake drivers: the calls that it makes, with and without the C launcher."""

import ctypes
import signal
import struct
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from support import fake
from support.launches import REPEATS, Exported, Foreign, path_taken, pretend_cupy, sent


def test_a_launch_reaches_the_driver(k):
    x, y = k.gpu.empty(4, "float32"), k.gpu.empty(4, "float32")
    expected = [
        struct.pack(*pair) for pair in zip("ifQQ", (4, 0.1, x.address, y.address), strict=True)
    ]
    assert sent(k, "saxpy", 4, 0.1, x, y) == expected
    assert sent(k, "saxpy", np.int64(4), np.float64(0.1), y=y, x=x) == expected
    assert sent(k, "saxpy", ctypes.c_int(4), 0.1, x.address, ctypes.c_void_p(y.address)) == expected
    for grid in ((2, 3), (4, 5), (4, 5), (6, 7)):
        for stream in (None, 30, 40):
            k.saxpy.configure(grid, [8, 4, 2], shared=16, stream=stream)(4, 0.1, x, y)
            assert k.fake.launches[-1].shape == (*grid, 1, 8, 4, 2, 16)
            assert k.fake.launches[-1].stream == (stream or 0)
    assert k.fake.count("ModuleLoadData") == 1


def test_the_fast_path_takes_over(k, launcher):
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    assert path_taken(k.saxpy[7, 9], 5, 1.5, x, x) == REPEATS[launcher]
    assert k.fake.launches[-1].shape == (7, 1, 1, 9, 1, 1, 0)
    assert k.fake.launches[-1].args[:2] == [struct.pack("i", 5), struct.pack("f", 1.5)]


def test_a_kept_launch_gets_the_fast_paths_that_come_later(k, launcher):
    x = k.gpu.empty(4, "float32")
    kept = [k.saxpy[2, 3], k.saxpy.configure(4, 5, shared=8)]
    calls = [(launch, y) for launch in kept for y in (x, None)]
    for launch, y in calls * 2:
        launch(4, 0.5, x, y)
    k.fake.sizes = [4, 4, 8, 8]
    for launch, y in calls:
        assert path_taken(launch, 4, 0.5, x, y) == REPEATS[launcher]
    assert [(each.shape, any(each.args[3])) for each in k.fake.launches[-4:]] == [
        (shape, given)
        for shape in ((2, 1, 1, 3, 1, 1, 0), (4, 1, 1, 5, 1, 1, 8))
        for given in (True, False)
    ]


def test_a_fast_path_drops_no_setting_of_a_launch(k):
    for _ in range(3):
        k.nothing.configure(4, 1)()
    x = k.gpu.empty(4, "float32")
    for _ in range(3):
        k.saxpy.configure(4, 1)(4, 0.5, x, x)
    for _ in range(3):
        k.saxpy.configure(4, 1, cooperative=True)(4, 0.5, x, y=x)
        assert k.fake.launches[-1].attributes == [(2, 1, 0, 0)]
        k.nothing.configure(4, 1, device=1)()
        assert k.fake.launches[-1].device == 1
    k.saxpy.configure(4, 1)(4, 0.5, x, x)
    assert not k.fake.launches[-1].attributes


def test_numpy_integers_make_a_grid(k):
    x = k.gpu.empty(4, "float32")
    for size in np.arange(1, 5):
        k.saxpy[size, (size, 2)](4, 0.5, x, x)
        assert k.fake.launches[-1].shape == (size, 1, 1, size, 2, 1, 0)
    wrapping = (np.uint8(32), np.uint8(32))  # 0 threads, in that type
    for shape in ((np.float64(2), (1, 2)), (1, {1, 2}), (1, (-1, -1)), (1, wrapping)):
        with pytest.raises((TypeError, ValueError), match=r"saxpy: .*(grid|block)"):
            k.saxpy[shape](4, 0.5, x, x)
    assert len(k.fake.launches) == 4


def test_the_device_comes_from_the_arguments_and_the_callers_is_restored(k):
    arrays = [k.gpu.empty(4, "float32", device) for device in (0, 1)]
    for current in (0, 1):
        k.fake.current = current
        for device in (1, 1, 1, 0, 0, 1, 0):
            for x in (arrays[device], arrays[device].address, Foreign(k, device)):
                k.saxpy[1, 1](4, 0.5, x, None)
                assert (k.fake.launches[-1].device, k.fake.current) == (device, current)
        for _ in range(3):
            k.nothing[1, 1]()
            assert k.fake.launches[-1].device == current
    with pytest.raises(ValueError, match="asked for device 0"):
        k.saxpy.configure(1, 1, device=0)(4, 0.5, arrays[1], None)
    with pytest.raises(ValueError, match="no device 2"):
        k.gpu.load(2)


def test_stream_rules_of_the_array_interface(k):
    k.saxpy[1, 1](4, 0.5, Foreign(k, stream=50), None)
    assert k.fake.launches[-1].stream == 50 and not k.fake.count("EventRecord")
    k.fake.calls.clear()
    k.saxpy[1, 1](4, 0.5, Foreign(k, stream=50), Foreign(k, stream=60))
    order = [
        (name, a if name == "StreamWaitEvent" else b)
        for name, a, b, _ in k.fake.calls
        if "Record" in name or "Wait" in name
    ]
    assert order == [
        ("EventRecord", 60),
        ("StreamWaitEvent", 50),
        ("EventRecord", 50),
        ("StreamWaitEvent", 60),
    ]
    with pytest.raises(ValueError, match="stream 0"):
        k.saxpy[1, 1](4, 0.5, Foreign(k, stream=0), None)


def test_dlpack(k):
    host = np.ones((4, 4), "f4")
    array = Exported(k, host)
    k.fake.sizes = [4, 4, 8]
    k.saxpy.configure(1, 1, stream=70)(4, 0.5, array, None)
    k.saxpy[1, 1](4, 0.5, array, None)
    assert array.streams == [70, 0 if k.fake.vendor == "amd" else 1]
    assert (k.fake.launches[-1].device, k.fake.launches[-1].args[2]) == (
        1,
        struct.pack("Q", host.ctypes.data),
    )
    frozen = np.broadcast_to(host, (4, 4))
    for wrong, message in (
        (host.T, "contiguous"),
        (host.view("i4"), "int32"),
        (frozen, "read-only"),
    ):
        with pytest.raises((TypeError, ValueError), match=f"'y'.*{message}"):
            k.saxpy[1, 1](4, 0.5, None, Exported(k, wrong))


def test_streams_and_buffers_of_the_vendors_bindings(k):
    from cuda.bindings import driver
    from hip import hip
    from rocm.bindings.util.types import DeviceArray

    buffer = DeviceArray(k.fake.allocate(16, 1))
    k.fake.sizes = [4, 4, 8]
    protocol = SimpleNamespace(__cuda_stream__=lambda: (0, 80))
    for stream in (80, driver.CUstream(80), hip.ihipStream_t.fromObj(80), protocol):
        k.saxpy.configure(1, 1, stream=stream)(
            4, 0.5, buffer.configure(_force=True, shape=(16,)), None
        )
        assert (k.fake.launches[-1].stream, k.fake.launches[-1].device) == (80, 1)
    with pytest.raises(TypeError, match="float64"):
        k.saxpy[1, 1](4, 0.5, buffer.configure(_force=True, shape=(2,), typestr="float64"), None)
    with pytest.raises(TypeError, match="stream must be"):
        k.saxpy.configure(1, 1, stream="default")


def test_a_frameworks_stream_is_asked_at_each_launch(k, monkeypatch):
    current = SimpleNamespace(ptr=0)
    pretend_cupy(k, monkeypatch, lambda index: current)
    x = k.gpu.empty(4, "float32")
    for current.ptr in (10, 20, 30, 40):
        k.saxpy[1, 1](4, 0.5, x, x)
    assert [launch.stream for launch in k.fake.launches] == [10, 20, 30, 40]


def test_the_shared_memory_limit_only_rises(k):
    out = k.gpu.empty(1, "int32")
    for shared in (16, 16, 16, 49152, 60000, 50000):
        k.fill_shared.configure(1, 1, shared=shared)(out, 1)
    asked = [call[2:] for call in k.fake.calls if call[0] == "FuncSetAttribute"]
    raised = [value & fake.INT for which, value in asked if which & fake.INT == 8]
    assert raised == ([49152, 60000] if k.fake.vendor == "nvidia" else [])
    with pytest.raises(ValueError, match="shared may be"):
        k.fill_shared.configure(1, 1, shared=200_000)(out, 1)


def test_cooperative_cluster_and_occupancy(k):
    k.nothing.configure(4, 1, cooperative=True)()
    assert k.fake.launches[-1].attributes == [(2, 1, 0, 0)]
    assert k.nothing.occupancy((16, 8)) == 16
    with pytest.raises(ValueError, match="no multiple of cluster"):
        k.nothing.configure(5, 1, cluster=2)
    if k.fake.vendor == "nvidia":
        k.nothing.configure(4, 1, cluster=2)()
        assert k.fake.launches[-1].attributes == [(4, 2, 1, 1)]
        return
    with pytest.raises(ValueError, match="clusters need sm_90"):
        k.nothing.configure(4, 1, cluster=2)()
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    with pytest.raises(ValueError, match=r"below 2\*\*32"):
        k.saxpy[2**24, 256](4, 0.5, x, x)


def test_a_drivers_refusal_is_raised(k):
    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    k.fake.failing = dict.fromkeys(("LaunchKernel", "LaunchKernelEx", "ModuleLaunchKernel"), 700)
    with pytest.raises(k.gpu.Error, match=r"saxpy: the launch .* failed on device 0 .*FAKE_ERROR"):
        k.saxpy[1, 1](4, 0.5, x, x)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGUSR1")
def test_a_signal_handlers_exception_is_raised_and_repeats_no_launch(k, monkeypatch):
    def time_out(*_):
        raise TimeoutError

    def interrupted(*args, launch=k.fake.LaunchKernel, **named):
        k.fake.signal_on_return(signal.SIGUSR1)
        return launch(*args, **named)

    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", 4, 0.5, x, x)
    monkeypatch.setattr(k.fake, "LaunchKernel", interrupted)
    previous = signal.signal(signal.SIGUSR1, time_out)
    try:
        with pytest.raises(TimeoutError):
            k.saxpy[1, 1](4, 0.5, x, x)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert len(k.fake.launches) == 4


def test_an_unrelated_exception_during_the_checks_is_not_swallowed(k):
    class Count:
        failures = []

        def __index__(self):
            if self.failures:
                raise self.failures.pop()
            return 4

    x = k.gpu.empty(4, "float32")
    sent(k, "saxpy", Count(), 0.5, x, x)
    Count.failures.append(TimeoutError())
    with pytest.raises(TimeoutError):
        k.saxpy[1, 1](Count(), 0.5, x, x)
    assert len(k.fake.launches) == 3


def test_only_a_gpu_is_taken_as_a_device(k):
    for gpu in (SimpleNamespace(type="cuda", index=1), SimpleNamespace(platform="gpu", id=1)):
        k.nothing.configure(1, 1, device=gpu)()
        assert k.fake.launches[-1].device == 1
    for other in (SimpleNamespace(type="cpu", index=0), SimpleNamespace(platform="cpu", id=0), "0"):
        with pytest.raises(TypeError, match="device must be"):
            k.nothing.configure(1, 1, device=other)()


def test_a_launch_that_starts_during_another_has_memory_of_its_own(k, monkeypatch):
    def interrupted(*args, launch=k.fake.LaunchKernel, **named):
        if waiting:
            k.saxpy[waiting.pop(), 1](6, 0.5, x, x)
        return launch(*args, **named)

    x = k.gpu.empty(4, "float32")
    waiting = [3]
    sent(k, "saxpy", 4, 0.5, x, x)
    monkeypatch.setattr(k.fake, "LaunchKernel", interrupted)
    k.saxpy[2, 1](5, 0.5, x, x)
    assert [(each.shape[0], each.args[0][0]) for each in k.fake.launches[-2:]] == [(3, 6), (2, 5)]


def test_an_exception_inside_a_fake_driver_is_not_lost(k, monkeypatch):
    monkeypatch.setattr(k.fake, "MemAlloc", lambda *_: 1 / 0)
    monkeypatch.setattr(k.fake, "Malloc", lambda *_: 1 / 0)
    with pytest.raises(k.gpu.Error):
        k.gpu.empty(4, "float32")
    with pytest.raises(ZeroDivisionError):
        fake.raise_faults()


def test_threads_do_not_mix_their_arguments(k):
    x = k.gpu.empty(4, "float32")
    k.fake.current, k.fake.sizes = 0, [4]
    threads = [
        threading.Thread(target=lambda n=n: [k.saxpy[n, 1](n, 0.5, x, x) for _ in range(200)])
        for n in range(1, 7)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert len(k.fake.launches) == 1200
    assert all(launch.args == [struct.pack("i", launch.shape[0])] for launch in k.fake.launches)
