"""Asks a compiler for the names of a kernel template's parameters."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from gpu_build_backend.engine.job import Instance
from gpu_build_backend.engine.workspace import ToolError
from gpu_build_backend.frontends.cuda.instances.template_parameters import Ask, Parameters
from gpu_build_backend.frontends.files import as_argument, code_of

# NVIDIA's front end shows the names only in its messages, so a probe makes two errors on purpose:
# - A repeated explicit instantiation. Its message names the instance's parameters, provided that
#   the arguments compile in the table's order.
# - A call that matches no overload. Its message lists all templates of the name. It spells out a
#   template's parameters if its namespace has an overload, unless they can all be deduced or have
#   defaults.
_TAG = "gpu_build_tag"
_IN_ITS_NAMESPACE = """
typedef decltype({expression}) gpu_build_type;
template __global__ gpu_build_type {expression};
template __global__ gpu_build_type {expression};
template <class {tag}> __device__ void {kernel}(typename {tag}::type);
"""
_FAILING_CALL = "__device__ void gpu_build_call() {{ {kernel}({kernel}); }}"
_INSTANCE = (
    r'function "(?:\w+::)*{kernel}\b.*? \[with (.*)\]" explicitly instantiated more than once'
)
_CANDIDATE = (
    r"(?m)^(?P<file>.*)\((?P<line>\d+)\): note #\d+-D: .*?template "
    r'"(?P<scope>(?:\w+::)*){kernel}\b(?:<(?P<head>[^<>"]*)>\()?.*'
)
_INNERMOST_BRACKETS = re.compile(r"\([^()]*\)|<[^<>()]*>")
_UNNAMED = "gpu_build_unnamed"
_CLANG_FLAGS = ("-fsyntax-only", "-w", "-ferror-limit=0", "-idirafter/usr/include")
_CLANG_PARAMETERS = ("TemplateTypeParmDecl", "NonTypeTemplateParmDecl", "TemplateTemplateParmDecl")


def from_nvidia(compile_source: Callable[[str], object]) -> Ask:
    """Return a way to ask NVRTC or nvcc, which `compile_source` runs."""

    def messages(instance: Instance, scopes: set[str]) -> str:
        kernel = instance.table
        faults = _IN_ITS_NAMESPACE.format(expression=instance.expression, kernel=kernel, tag=_TAG)
        parts = [_inside(scope, faults) for scope in sorted(scopes)]
        probe = "\n".join(["", *parts, _FAILING_CALL.format(kernel=kernel), ""])
        path = Path(instance.source)
        text = path.read_bytes()
        path.write_bytes(text + probe.encode())
        log = ""
        try:
            compile_source(instance.source)
        except ToolError as error:
            log = str(error).replace("<unnamed>", _UNNAMED)
        path.write_bytes(text)
        return log

    def ask(instance: Instance) -> list[Parameters]:
        log = messages(instance, {""})
        scopes = {each["scope"] for each in _candidates(instance, log)}
        if any(scopes):
            log = messages(instance, scopes)
        return _declarations(instance, log)

    return ask


def _inside(scope: str, declaration: str) -> str:
    """Return the declaration within the namespaces of a prefix such as `outer::inner::`."""
    for name in reversed(scope.split("::")[:-1]):
        declaration = f"namespace {name.replace(_UNNAMED, '')} {{ {declaration} }}"
    return declaration


def _candidates(instance: Instance, log: str) -> list[re.Match[str]]:
    found = re.finditer(_CANDIDATE.format(kernel=instance.table), log)
    return [each for each in found if _TAG not in each[0]]


def _declarations(instance: Instance, log: str) -> list[Parameters]:
    """Return the parameters' names in each declaration of the template that the messages reveal.

    The messages give the names in the first declaration, but only the line of the definition.
    """
    candidates = _candidates(instance, log)
    heads = [each["head"] for each in candidates if each["head"]]
    heads += re.findall(_INSTANCE.format(kernel=instance.table), log)
    declared = [_names_in(head) for head in heads]
    # A macro in a definition's head may hide parameters, which their count then shows.
    counts = {len(each) for each in declared} or {len(instance.arguments)}
    defined = [_as_defined(each, instance.table) for each in candidates]
    named = [each for each in declared if set(each) != {_UNNAMED}]
    return named + [each for each in defined if len(each) in counts]


def _as_defined(candidate: re.Match[str], kernel: str) -> Parameters:
    """Return the names in the head that ends at the candidate's line, if its text shows one."""
    file = Path(candidate["file"])
    lines = file.read_bytes().split(b"\n") if file.is_file() else []
    text = code_of(b"\n".join(lines[: int(candidate["line"])])).decode(errors="replace")
    definition = re.search(rf"\btemplate\s*<([^;{{}}#]*)\b{kernel}\s*(?:\(.*)?\Z", text)
    return _names_in(definition[1]) if definition else []


def _names_in(head: str) -> Parameters:
    """Return the name of each parameter in a list such as `class T, int N = 4` or `T=int, N=4`."""
    while _INNERMOST_BRACKETS.search(head):
        head = _INNERMOST_BRACKETS.sub(" ", head)
    declared = [each.partition("=")[0] for each in head.partition(">")[0].split(",")]
    return ["".join(re.findall(r"\w+", each)[-1:]) for each in declared]


class _Node(msgspec.Struct):
    """A part of clang's syntax tree."""

    kind: str = ""
    name: str = ""
    inner: list[_Node] = []


def from_clang(commands: Mapping[str, Sequence[str | Path]]) -> Ask:
    """Return a way to ask clang, given its command for each source."""

    def ask(instance: Instance) -> list[Parameters]:
        source, kernel = instance.source, instance.table
        dump = ("-Xclang", "-ast-dump=json", "-Xclang", f"-ast-dump-filter={kernel}")
        command = (*commands[source], as_argument(source), *_CLANG_FLAGS, *dump)
        # Clang lists the declarations even where it finds errors, as in host code.
        listing = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout
        nodes = msgspec.json.Decoder(_Node).decode_lines(_one_object_a_line(listing))
        return [
            [each.name for each in template.inner if each.kind in _CLANG_PARAMETERS]
            for template in _kernel_templates(nodes)
            if template.name == kernel
        ]

    return ask


def _one_object_a_line(listing: bytes) -> bytes:
    return re.sub(rb"\n(?!\{)", b"", listing)


def _kernel_templates(nodes: list[_Node]) -> Iterator[_Node]:
    """Yield the declarations of __global__ templates, also from a namespace that was listed whole."""
    for node in nodes:
        if node.kind in ("NamespaceDecl", "LinkageSpecDecl"):
            yield from _kernel_templates(node.inner)
        elif node.kind == "FunctionTemplateDecl" and any(map(_is_kernel, node.inner)):
            yield node


def _is_kernel(function: _Node) -> bool:
    return any(each.kind == "CUDAGlobalAttr" for each in function.inner)
