"""For tests that launch against a fake driver."""

import os
import sys
from types import SimpleNamespace

# The path that repeats a launch, in the wheels of each launcher.
REPEATS = {"by_native": "fast", "by_python": "checked"}


def path_taken(launch, *args):
    """Launches, and tells by the code that ran whether that was the "checked" path or a "fast" one."""
    files = set()
    sys.setprofile(lambda frame, *_: files.add(os.path.basename(frame.f_code.co_filename)))
    try:
        launch(*args)
    finally:
        sys.setprofile(None)
    return "checked" if "arguments.py" in files else "fast"


def sent(k, name, *args, **named):
    """The bytes that the driver gets. Three launches, so the fast path must send the same."""
    kernel = k.gpu.kernels[name]
    k.fake.sizes = [param.size for param in kernel.params]
    for _ in range(3):
        kernel[1, 1](*args, **named)
    assert k.fake.launches[-3].args == k.fake.launches[-1].args
    return k.fake.launches[-1].args


class Foreign:
    """An array of another library, with the CUDA array interface."""

    def __init__(self, k, device=0, offset=0, **interface):
        self.address = k.fake.allocate(256, device) + offset
        data = (self.address, interface.pop("read_only", False))
        self.__cuda_array_interface__ = {"shape": (4,), "typestr": "<f4", "data": data, **interface}


class Exported:
    """NumPy's own DLPack capsules, said to be on a GPU."""

    def __init__(self, k, array):
        k.fake.memory[array.ctypes.data] = SimpleNamespace(size=array.nbytes, device=1)
        self.array, self.streams, self.kind = array, [], 10 if k.fake.vendor == "amd" else 2

    def __dlpack_device__(self):
        return self.kind, 1

    def __dlpack__(self, stream, **options):
        self.streams.append(stream)
        return self.array.__dlpack__(**options)


def pretend_cupy(k, monkeypatch, get_current_stream, version="14.2.0", **more):
    runtime = SimpleNamespace(is_hip=k.fake.vendor == "amd")
    cuda = SimpleNamespace(get_current_stream=get_current_stream, runtime=runtime, **more)
    monkeypatch.setitem(sys.modules, "cupy", SimpleNamespace(cuda=cuda, __version__=version))
    return cuda
