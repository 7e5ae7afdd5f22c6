"""The mock modules that a source sees in place of PyTorch and of Triton's GPU driver.

They know the target, and nothing else.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from gpu_build_backend.backends.amd import targets as amd
from gpu_build_backend.backends.nvidia import targets as nvidia

_DTYPES = """
    bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64
    complex128 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu
""".split()
_DTYPE_ALIASES = {
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "short": "int16",
    "int": "int32",
    "long": "int64",
}
# The names by which rewritten statements call `Unknown` and `_known`.
UNKNOWN = "__gpu_build_unknown__"
KNOWN = "__gpu_build_known__"


class Unanswerable(BaseException):
    """Raised when a kernel depends on a value that the build cannot know.

    It is a BaseException, so that no `except Exception` in the source can replace it with a guess.
    """


class Mock:
    """An object with a few known attributes. Every other attribute or call gives another mock.

    A mock can be passed around, as in a table of dtypes. Testing it or computing with it raises
    Unanswerable.
    """

    def __init__(self, spelling: str, **known: object) -> None:
        self._spelling = spelling
        self._known = frozenset(known)
        vars(self).update(known)

    def __repr__(self) -> str:
        return self._spelling

    def __getattr__(self, name: str) -> Mock:
        if name.startswith("__") and name != "__version__":
            raise AttributeError(name)
        setattr(self, name, Unknown(f"{self!r}.{name}"))
        return vars(self)[name]  # type: ignore[no-any-return]

    def __call__(self, *args: object, **named: object) -> Mock:
        return _Result(f"{self!r}()")

    def __or__(self, other: object) -> Mock:  # in an annotation
        return self

    def _refuse(self, *args: object) -> NoReturn:
        raise Unanswerable(f"a kernel depends on {self!r}, which the build cannot know")

    __ror__ = __or__
    __hash__ = object.__hash__
    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __iter__ = __len__ = __contains__ = __getitem__ = __index__ = __float__ = __str__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _refuse
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = _refuse

    def __format__(self, spec: str) -> str:
        return self._spelling


class Unknown(Mock):
    """A mock of which not even the identity, the type or the text is known."""

    def __format__(self, spec: str) -> NoReturn:
        self._refuse()


class _Result(Unknown):
    """The result of a call. It may equal any key of a table."""

    __hash__ = Mock._refuse


def _known(value: object) -> object:
    if isinstance(value, Unknown):
        value._refuse()
    return value


def _isinstance(value: object, kinds: Any) -> bool:
    return isinstance(_known(value), kinds)


def _require_known(owner: object, name: str) -> None:
    """Refuse to say whether a mock has an attribute that the real object may lack."""
    if isinstance(owner, Mock) and name not in owner._known:
        raise Unanswerable(
            f"a kernel depends on whether {owner!r} has {name}, which the build cannot know"
        )


def _hasattr(owner: object, name: str) -> bool:
    _require_known(owner, name)
    return hasattr(owner, name)


def _getattr(owner: object, name: str, *default: object) -> object:
    if default:
        _require_known(owner, name)
    return getattr(owner, name, *default)


# As a source sees them.
BUILTINS = {
    "hasattr": _hasattr,
    "getattr": _getattr,
    "isinstance": _isinstance,
    UNKNOWN: Unknown,
    KNOWN: _known,
}


def torch(target: Any) -> Mock:
    """Return the mock module for `torch`. `target` is Triton's GPUTarget."""
    is_hip = target.backend == "hip"
    major, minor = _capability(target)
    properties = Mock(
        "torch.cuda.get_device_properties()",
        major=major,
        minor=minor,
        warp_size=target.warp_size,
        shared_memory_per_block_optin=_max_shared(target),
        **({"gcnArchName": target.arch} if is_hip else {}),
    )
    cuda = Mock(
        "torch.cuda",
        is_available=lambda: True,
        current_device=lambda: 0,
        get_device_capability=lambda device=None: (major, minor),
        get_device_properties=lambda device=None: properties,
    )
    release = Release("torch.version.hip" if is_hip else "torch.version.cuda")
    hip, of_cuda = (release, None) if is_hip else (None, release)
    version = Mock("torch.version", hip=hip, cuda=of_cuda, xpu=None)
    dtypes = {name: Mock(f"torch.{name}") for name in _DTYPES}
    aliases = {alias: dtypes[name] for alias, name in _DTYPE_ALIASES.items()}
    return Mock("torch", cuda=cuda, version=version, **dtypes, **aliases)


class Release(Mock):
    """The version of CUDA or ROCm. It is true in a test, but the build cannot know its value."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return True

    def __format__(self, spec: str) -> NoReturn:
        self._refuse()


def other_library(name: str, members: Sequence[str]) -> Mock:
    """Return the mock for an import from a library that the build does not have, or refuse it.

    Such a library is in no cache key, and may or may not be installed where the kernel is used.
    """
    # Liger's kernels ask this. No target is an NPU, whether or not that library is installed.
    if (name, *members) == ("transformers.utils", "is_torch_npu_available"):
        return Mock(name, is_torch_npu_available=lambda: False)
    raise Unanswerable(f"a kernel depends on the module {name}, which the build does not have")


def driver(target: Any) -> Mock:
    properties = _Properties(max_shared_mem=_max_shared(target), warpSize=target.warp_size)
    return Mock(
        "Triton's driver",
        get_current_target=lambda: target,
        get_current_device=lambda: 0,
        utils=Mock("Triton's driver.utils", get_device_properties=lambda device: properties),
    )


class _Properties(dict[str, object]):
    """The device properties that follow from the target. Any other key gives a mock.

    The others, such as the count of multiprocessors, differ between the GPUs of one target.
    """

    def __missing__(self, name: str) -> Mock:
        return _Result(f"get_device_properties()[{name!r}]")

    def get(self, name: str, default: object = None) -> object:
        return self[name]


def _capability(target: Any) -> tuple[int, int]:
    """Return the target's major and minor version.

    The name of an AMD chip ends in those two, followed by one digit for the stepping.
    """
    if target.backend == "hip":
        return int(target.arch.removeprefix("gfx")[:-2]), int(target.arch[-2], 16)
    major, minor = divmod(target.arch, 10)
    return major, minor


def _max_shared(target: Any) -> int:
    if target.backend == "hip":
        return amd.max_shared(target.arch)
    return nvidia.max_shared(f"sm_{target.arch}")
