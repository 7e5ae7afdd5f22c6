"""What installed wheels ask of the backend. Each request is JSON on standard input.

Wheels of every release run `python -m gpu_build_backend.cli.rebuild REQUEST`, so that name, these
requests, their replies and the exit statuses must keep working.
"""

from __future__ import annotations

import json
import sys
import tempfile
from pathlib import Path

import msgspec

from gpu_build_backend import pipeline
from gpu_build_backend.backends import table as vendors
from gpu_build_backend.backends import targets
from gpu_build_backend.config import load, overrides
from gpu_build_backend.engine import run
from gpu_build_backend.engine.cache import write_tree
from gpu_build_backend.engine.packages import MissingCompiler
from gpu_build_backend.frontends import table as languages
from gpu_build_backend.frontends.files import Dependencies
from gpu_build_backend.frontends.record import Requests
from gpu_build_backend.model.errors import BuildError
from gpu_build_backend.model.jit import JitOptions
from gpu_build_backend.packaging import watched
from gpu_build_backend.plan.inputs import SourceFile
from gpu_build_backend.plan.jobs import Group, tasks_of

NO_COMPILER = 3
_BITCODE_FILE = "module.bc"


class BitcodeRequest(msgspec.Struct):
    source: str  # its name, for messages
    target: str
    bitcode: str  # in hexadecimal
    options: str  # JitOptions as JSON, from the wheel's manifest


def editable(text: bytes) -> str:
    """Rebuild an install of 0.1.0, and return the folder that holds its generated files."""
    request = msgspec.json.decode(text, type=watched.Request)
    project = load.load(Path(request.root), request.settings)
    files = pipeline.build(project).files(request.distribution, operators=True)
    return str(project.run.cache.keep_tree(files))


def refresh(text: bytes) -> str:
    """Build an editable install again, and return a new folder that the caller owns and removes.

    It is not in the cache, which may be cleared or trimmed while the caller runs.
    """
    request = msgspec.json.decode(text, type=watched.Request)
    files = watched.build_again(request).files(request.distribution)
    return json.dumps(str(write_tree(Path(tempfile.mkdtemp(prefix="gpu-build-")), files)))


def bitcode(text: bytes) -> str:
    """Compile bitcode for one device, and return the image with its kernels' parameter sizes."""
    request = msgspec.json.decode(text, type=BitcodeRequest)
    (target,) = targets.parse(request.target)
    # No front end installs compilers here, so this takes those that are present.
    keys = vendors.named(target.vendor).present_toolchain(target)
    system = keys.pop("toolchain", "wheels") == "system"
    recorded = msgspec.json.decode(request.options, type=JitOptions)
    options = msgspec.structs.replace(recorded.as_options(), system=system, **keys)

    language, file_type = languages.of_source(_BITCODE_FILE)
    dependencies = Dependencies({_BITCODE_FILE: bytes.fromhex(request.bitcode)})
    source = SourceFile(
        _BITCODE_FILE, language, file_type, narrowed_to=(), dependencies=dependencies
    )
    (task,) = tasks_of(Group(request.source, [source], [target]), options, Requests())
    cache = overrides.run_settings(overrides.collect(None)).cache
    (output,) = run.quietly(task, cache).outputs
    sizes = {symbol: entry.sizes for symbol, entry in output.binary.kernels.items()}
    return json.dumps({"image": output.data.hex(), "sizes": sizes})


def main() -> int:
    answer = {"editable": editable, "refresh": refresh, "bitcode": bitcode}[sys.argv[1]]
    try:
        print(answer(sys.stdin.buffer.read()))
    except msgspec.DecodeError as error:
        print(
            f"gpu-build: error: this backend cannot read the request ({error}). Upgrade "
            "gpu-build-backend, or install the package again.",
            file=sys.stderr,
        )
        return 1
    except (BuildError, OSError) as error:
        print(f"gpu-build: error: {error}", file=sys.stderr)
        return NO_COMPILER if isinstance(error, MissingCompiler) else 1
    return 0
