"""Finds the kernels of optimised PTX that are empty: those that do nothing which outlasts a launch."""

from __future__ import annotations

import re

_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?\*/', re.DOTALL)
_HEAD = re.compile(r"\.(?P<kind>entry|func)\s+(?:\([^)]*\)\s*)?(?P<name>[\w$]+)[^{;]*\{")
_BRACE = re.compile(r"[{}]")
_CALL = re.compile(r"\bcall(?:\.uni)?\s+(?:\([^)]*\)\s*,\s*)?([\w$%]+)")
_STOPS = re.compile(r"\b(trap|brkpt)\s*;")
# An instruction with an address, from its opcode on. A declaration starts with a dot instead.
_WITH_ADDRESS = re.compile(r"[;{}:]\s*(?:@!?[\w%$]+\s+)?(?P<opcode>[a-z][\w.:]*)\s(?=[^;]*\[)")
_READS = re.compile(
    r"ld|prefetch|tex|tld4|txq|suld|suq|mbarrier|stmatrix|wmma\.load|cp\.async\.c[ag]"
)
_WITHIN_THE_BLOCK = re.compile(r"(st|atom|red)\b.*\.(local|shared|param)\b")


def empty_kernels(text: str) -> list[str]:
    code = _COMMENT.sub(" ", text)
    kernels = []
    bodies = {}
    for head in _HEAD.finditer(code):
        bodies[head["name"]] = code[head.end() - 1 : _end_of_body(code, head.end())]
        if head["kind"] == "entry":
            kernels.append(head["name"])
    return [kernel for kernel in kernels if not _has_effect(kernel, bodies)]


def _end_of_body(code: str, start: int) -> int:
    depth = 1
    for brace in _BRACE.finditer(code, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return brace.end()
    return len(code)


def _has_effect(kernel: str, bodies: dict[str, str]) -> bool:
    """Return whether the kernel, or a function that it calls, writes lasting memory or traps.

    A call through a pointer, or of a function that the driver defines, counts as an effect.
    """
    reached = {kernel}
    unvisited = [kernel]
    while unvisited:
        body = bodies.get(unvisited.pop())
        if body is None or _writes_or_stops(body):
            return True
        callees = set(_CALL.findall(body)) - reached
        reached |= callees
        unvisited += callees
    return False


def _writes_or_stops(body: str) -> bool:
    opcodes = (match["opcode"] for match in _WITH_ADDRESS.finditer(body))
    writes = any(not _READS.match(each) and not _WITHIN_THE_BLOCK.match(each) for each in opcodes)
    return writes or bool(_STOPS.search(body))
