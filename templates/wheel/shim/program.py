"""Runs a module's main() on the GPU. Only in wheels built with program = true."""

from __future__ import annotations

import os
import signal
import struct
import sys
from collections.abc import Sequence
from typing import Any

from .arrays import own
from .drivers import Device
from .errors import Error
from .kernel import Launchable
from .modules import Module

SIGNAL_STATUS = 128  # a shell adds the signal's number to this
SIGPIPE = 13  # Windows has no name for it


def run(
    module: Module,
    start: Launchable,
    args: Sequence[str] | None,
    grid: object,
    block: object,
    name: str,
) -> int:
    argv = [name or sys.argv[0], *(sys.argv[1:] if args is None else args)]
    try:
        shape = _setting(grid, "GPU_BUILD_GRID"), _setting(block, "GPU_BUILD_BLOCK")
        device = module.devices.pick()
        environment = [os.fsencode(f"{key}={value}") for key, value in os.environ.items()]
        arguments = _upload_strings(device, [os.fsencode(each) for each in argv])
        variables = _upload_strings(device, environment)
        status = own.upload(device, bytes(4))
        start[shape](len(argv), arguments.address, variables.address, status.address)
        return int.from_bytes(status.tobytes(), "little", signed=True)
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except KeyboardInterrupt:
        return SIGNAL_STATUS + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # or Python's last flush would complain
        return SIGNAL_STATUS + SIGPIPE
    except (Error, ValueError) as error:
        print(f"{name or module.name}: {error}", file=sys.stderr)
        return 1


def _setting(given: object, variable: str) -> Any:
    if given is not None:
        return given
    parts = (os.environ.get(variable) or "1").split(",")
    if len(parts) > 3 or not all(part.strip().isdecimal() for part in parts):
        raise ValueError(f"{variable} must be one to three numbers, such as 4 or 16,16")
    return tuple(map(int, parts))


def _upload_strings(device: Device, strings: list[bytes]) -> own.DeviceArray:
    """Upload a null-terminated table of pointers, followed by the strings that it points to."""
    table = struct.Struct(f"<{len(strings)}Q8x")
    text = b"".join(string + b"\0" for string in strings)
    memory = own.allocate(device, table.size + len(text), "uint8")
    pointers = []
    position = memory.address + table.size
    for string in strings:
        pointers.append(position)
        position += len(string) + 1
    memory.copy_from(table.pack(*pointers) + text)
    return memory
