"""Refuses device code that calls a host function, which nvcc lets through.

From a constexpr or a __host__ __device__ function, nvcc compiles such a call as one through a null
pointer, often with no warning. Its optimiser then deletes the call and the code around it. The
unoptimised PTX still has the call, so that is where it is looked for.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from gpu_build_backend.backends.nvidia import ptx
from gpu_build_backend.binary import symbols
from gpu_build_backend.engine.workspace import Workspace

_HEAD = re.compile(r"(?m)^(?:\.\w+ +)?\.(?:entry|func)\s+(?:\([^)]*\)\s*)?(?P<symbol>[\w$]+)")
_NULL_CALL = re.compile(
    r"mov\.[ub]64\s+(?P<pointer>%rd\d+), 0;\s*\{[^{}]*?"
    r"\bcall(?:\.uni)?\s+(?P<result>\(\w+\),\s*)?(?P=pointer),\s*\((?P<arguments>[^)]*)\)"
)
_FILE = re.compile(r'\.file\s+(\d+)\s+"([^"]*)"')
_LOCATION = re.compile(r"\.loc\s+(\d+) (\d+)")
_IN_STD = re.compile(r"_Z(N[KRO]*)?St")


@dataclass(frozen=True)
class _Function:
    symbol: str
    body: str
    files: dict[str, str]  # by the numbers in its .loc directives


def check(space: Workspace, debug_ptx: Iterable[str], kernels: Iterable[str]) -> None:
    """Raise if one of `kernels` can reach a host function. `debug_ptx` has the PTX of each source."""
    functions = {each.symbol: each for text in debug_ptx for each in _functions(text)}
    # The kernel through which each function was first reached.
    reached = {kernel: kernel for kernel in kernels if kernel in functions}
    pending = list(reached)
    while pending:
        function = functions[pending.pop()]
        kernel = reached[function.symbol]
        for call in _NULL_CALL.finditer(function.body):
            if not _is_library_throw(function, call):
                complaint = _complaint(kernel, function, call)
                raise space.failure("nvcc", complaint.removeprefix(f"{space.root}/"))
        for word in re.findall(r"[\w$]+", function.body):
            if word in functions and word not in reached:
                reached[word] = kernel
                pending.append(word)


def _functions(text: str) -> Iterator[_Function]:
    """Yield the functions that the PTX defines."""
    files = dict(_FILE.findall(text))
    code = re.sub(r"//.*", "", text.partition(".section")[0])
    code = ptx.VARIABLE.sub("", code)
    for head, following in pairwise([*_HEAD.finditer(code), None]):
        assert head
        body = code[head.end() : following.start() if following else None]
        if "{" in body:
            yield _Function(head["symbol"], body, files)


def _is_library_throw(function: _Function, call: re.Match[str]) -> bool:
    """Return whether the call is how libstdc++ reports misuse, as in array::at and optional::value.

    Those calls have no result, and take a message or nothing. A correct kernel never gets to one.
    """
    if call["result"] or not _IN_STD.match(function.symbol):
        return False
    basic_block = function.body[: call.start()].rpartition("$L__BB")[2]
    return not call["arguments"].strip() or "$str" in basic_block


def _complaint(kernel: str, function: _Function, call: re.Match[str]) -> str:
    file_number, line = _LOCATION.findall(function.body, 0, call.start())[-1]
    return (
        f"{function.files[file_number]}({line}): error: the kernel {symbols.split(kernel).path[-1]} "
        "reaches this call of a host function, which nvcc would drop with the code around it.\n"
        "Mark that function __host__ __device__, or put the call under #ifndef __CUDA_ARCH__. "
        "In place of std::swap, std::complex and the like, use those of cuda::std."
    )
