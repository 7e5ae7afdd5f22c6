"""Finds what each kernel of optimised PTX does that outlasts its launch."""

from __future__ import annotations

import re

from gpu_build_backend.model.binary import Effect

_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_HEAD = re.compile(r"\.(?P<kind>entry|func)\s+(?:\([^)]*\)\s*)?(?P<name>[\w$]+)[^{;]*\{")
_BRACE = re.compile(r"[{}]")
_CALL = re.compile(r"\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$%]+)")
_FAILED_ASSERTION = "__assertfail"
_STOPS = re.compile(r"\b(trap|brkpt)\s*;")
# An instruction with an address, from its opcode on. A declaration starts with a dot instead.
_WITH_ADDRESS = re.compile(r"[;{}:]\s*(?:@!?[\w%$]+\s+)?(?P<opcode>[a-z][\w.:]*)\s(?=[^;]*\[)")
_READS = re.compile(
    r"ld|prefetch|tex|tld4|txq|suld|suq|mbarrier|stmatrix|wmma\.load|cp\.async\.c[ag]"
)
_WITHIN_THE_BLOCK = re.compile(r"(st|atom|red)\b.*\.(local|shared|param)\b")


def of_kernels(text: str) -> dict[str, Effect]:
    code = _COMMENT.sub(" ", text)
    kernels = []
    bodies = {}
    for head in _HEAD.finditer(code):
        bodies[head["name"]] = code[head.end() - 1 : _end_of_body(code, head.end())]
        if head["kind"] == "entry":
            kernels.append(head["name"])
    return {kernel: _effect(kernel, bodies) for kernel in kernels}


def _end_of_body(code: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return len(code)


def _effect(kernel: str, bodies: dict[str, str]) -> Effect:
    """Return the effect of the kernel and of the functions that it calls.

    A call through a pointer, or of a function that the driver defines, counts as a write.
    """
    stops = False
    reached = {kernel, _FAILED_ASSERTION}
    unvisited = [kernel]
    while unvisited:
        body = bodies.get(unvisited.pop())
        if body is None or _writes(body):
            return Effect.WRITES
        callees = set(_CALL.findall(body))
        stops |= _FAILED_ASSERTION in callees or bool(_STOPS.search(body))
        unvisited += callees - reached
        reached |= callees
    return Effect.STOPS if stops else Effect.NONE


def _writes(body: str) -> bool:
    opcodes = (match["opcode"] for match in _WITH_ADDRESS.finditer(body))
    return any(not _READS.match(each) and not _WITHIN_THE_BLOCK.match(each) for each in opcodes)
