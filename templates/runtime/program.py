"""Runs a module's main() on the GPU. Only in wheels built with program = true."""

import os
import signal
import struct
import sys
from collections.abc import Sequence
from typing import Any

from . import Error, Gpu
from .kernel import START, Kernel


def run(gpu: Gpu, args: Sequence[str] | None, grid: Any, block: Any, name: str = "") -> int:
    argv = [name or sys.argv[0], *(sys.argv[1:] if args is None else args)]
    try:
        shape = _setting(grid, "GPU_BUILD_GRID"), _setting(block, "GPU_BUILD_BLOCK")
        return _launch(gpu, argv, shape)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would complain
        return 128 + signal.SIGPIPE
    except (Error, ValueError) as error:
        print(f"{name or gpu._namespace['__name__']}: {error}", file=sys.stderr)
        return 1


def _setting(given: Any, variable: str) -> Any:
    if given is not None:
        return given
    parts = (os.environ.get(variable) or "1").split(",")
    if len(parts) > 3 or not all(part.strip().isdecimal() for part in parts):
        raise ValueError(f"{variable} must be one to three numbers, such as 4 or 16,16")
    return tuple(map(int, parts))


def _launch(gpu: Gpu, argv: list[str], shape: tuple[Any, Any]) -> int:
    environment = [key + b"=" + value for key, value in os.environb.items()]
    strings = [*map(os.fsencode, argv), None, *environment, None]
    text = b"".join(string + b"\0" for string in strings if string is not None)
    table = 8 * len(strings)
    memory, status = gpu.empty(table + len(text), "uint8"), gpu.to_device(bytes(4))
    pointers, position = [], memory.address + table
    for string in strings:
        pointers.append(0 if string is None else position)
        position += 0 if string is None else len(string) + 1
    memory.copy_from(struct.pack(f"<{len(pointers)}Q", *pointers) + text)
    envp = memory.address + 8 * (len(argv) + 1)
    start = Kernel(gpu._loader, START, gpu._loader.manifest["kernels"][START]["params"])
    start[shape](len(argv), memory.address, envp, status.address)
    return int.from_bytes(status.tobytes(), "little", signed=True)
