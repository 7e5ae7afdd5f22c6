"""The errors of the driver, the device and the installed files, and the hints that they give."""


class Error(RuntimeError):
    """A fault of the driver, the device or the installed files."""


class DamagedImport(Error, ImportError):
    pass


def reinstall_advice(distribution: str) -> str:
    return f"Install the package again: pip install --force-reinstall --no-cache-dir {distribution}"


def rebuild_advice(distribution: str, targets: str) -> str:
    return (
        f"Rebuild the package from source with: GPU_BUILD_TARGETS={targets} pip install "
        f"--force-reinstall --no-deps --no-cache-dir --no-binary {distribution} {distribution}"
    )


def show(value: object) -> str:
    """Describe a value for a message: its type, and the value itself if that is short."""
    kind = type(value).__name__
    if isinstance(value, (int, float, str, complex)) and len(repr(value)) < 60:
        return f"{kind} {value!r}"
    return kind
