"""Enters what a kernel's images do into its record: the pointers that it writes, and its effects."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from gpu_build_backend.assemble import variables
from gpu_build_backend.assemble.images import RPC_VARIABLE, Compiled
from gpu_build_backend.assemble.kernels import Found
from gpu_build_backend.binary import symbols
from gpu_build_backend.engine.job import Output
from gpu_build_backend.model.binary import WORD_BYTES, Behaviour, Effect, Word
from gpu_build_backend.model.manifest import Entry, Kernel, Layout, Manifest, SideEffect


@dataclass(frozen=True)
class Code:
    """One kernel's code in one image."""

    behaviour: Behaviour
    changing: Collection[symbols.Name]  # the user's variables in that image that may change


def enter_all(
    manifest: Manifest, by_name: Mapping[str, list[Found]], images: list[Compiled]
) -> None:
    changing = {id(each): _changing_variables(each) for each in images}
    for name, found in by_name.items():
        code = [
            Code(_behaviour(each.compiled.output, each.entry), changing[id(each.compiled)])
            for each in found
        ]
        enter(manifest.kernels[name], code)


def of_only_kernel(output: Output) -> Code:
    """Return the code of an image that has one kernel and no variables."""
    (entry,) = output.binary.kernels.values()
    return Code(_behaviour(output, entry), changing=())


def enter(kernel: Kernel, code: Sequence[Code]) -> None:
    """Record all that the kernel does in any image. This copies layouts, which kernels share."""
    kernel.effects = sorted({effect for each in code for effect in _effects(each)})
    behaviours = [each.behaviour for each in code]
    if any(each.parameter_count != len(kernel.params) for each in behaviours):
        return
    writes = _Writes(
        certain={word for each in behaviours for word in each.written},
        possible={word for each in behaviours for word in each.maybe_written},
    )
    marked = []
    for number, param in enumerate(kernel.params):
        mark = writes.pointer if param.layout.is_untyped_word else writes.inside
        marked.append(replace(param, layout=mark(param.layout, number, [0])))
    kernel.params = marked


def _behaviour(output: Output, entry: Entry) -> Behaviour:
    """Return a kernel's behaviour. Code that was not read may write all that it can reach."""
    if entry.symbol in output.behaviours:
        return output.behaviours[entry.symbol]
    words = [
        Word(number, offset)
        for number, size in enumerate(entry.sizes)
        for offset in range(0, size, WORD_BYTES)
    ]
    return Behaviour(
        Effect.WRITES,
        len(entry.sizes),
        maybe_written=words,
        read_variables=list(output.binary.globals),
        written_variables=list(output.binary.globals),
    )


def _changing_variables(compiled: Compiled) -> set[symbols.Name]:
    output = compiled.output
    behaviours = [_behaviour(output, entry) for entry in output.binary.kernels.values()]
    return variables.changing(
        compiled, {symbol for each in behaviours for symbol in each.written_variables}
    )


def _effects(code: Code) -> list[SideEffect]:
    behaviour = code.behaviour
    reads = any(symbols.split(each) in code.changing for each in behaviour.read_variables)
    writes = any(symbols.split(each) in code.changing for each in behaviour.written_variables)
    writes_through = any(map(variables.is_the_users_to_write, behaviour.variables_written_through))
    found: dict[SideEffect, bool] = {
        "stops": behaviour.stops,
        "prints": behaviour.prints,
        "calls_host": RPC_VARIABLE in behaviour.read_variables,
        "reads_variables": reads,
        "writes_variables": writes or writes_through,
    }
    return [name for name, is_found in found.items() if is_found]


@dataclass(frozen=True)
class _Writes:
    certain: set[Word]
    possible: set[Word]

    def inside(self, layout: Layout, parameter: int, offsets: list[int]) -> Layout:
        """Return the marked layout. It has several offsets if it is in an array."""
        if layout.kind == "pointer":
            return self.pointer(layout, parameter, offsets)
        if element := layout.element:
            starts = [at + index * element.size for at in offsets for index in range(layout.count)]
            return replace(layout, element=self.inside(element, parameter, starts))
        # A store through one member of a union says nothing certain of another.
        own = _Writes(set(), self.certain | self.possible) if layout.kind == "union" else self
        fields = []
        for field in layout.fields:
            starts = [at + field.offset for at in offsets]
            fields.append(replace(field, layout=own.inside(field.layout, parameter, starts)))
        return replace(layout, fields=fields) if fields else layout

    def pointer(self, layout: Layout, parameter: int, offsets: list[int]) -> Layout:
        # In a packed struct a pointer may lie across two words.
        ends = [end for at in offsets for end in (at, at + WORD_BYTES - 1)]
        words = {Word(parameter, end - end % WORD_BYTES) for end in ends}
        is_certain = not words.isdisjoint(self.certain)
        if layout.const:
            return replace(layout, written=True) if is_certain else layout
        if is_certain and layout.kind != "pointer":  # with no type, it is otherwise trusted
            return replace(layout, written=True)
        is_proved = not is_certain and words.isdisjoint(self.possible)
        return replace(layout, written=False) if is_proved else layout
