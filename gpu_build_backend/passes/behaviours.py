"""Follows each kernel's pointers and variables through a program, to find what the kernel writes.

This is a points-to analysis that ignores the order of instructions, and tells apart the fields of
a struct and the calls of a function. It errs only towards "may be written".
"""

from __future__ import annotations

from collections import defaultdict, deque
from dataclasses import dataclass, field

from gpu_build_backend.model.binary import WORD_BYTES, Behaviour, Effect, Word
from gpu_build_backend.passes import flow
from gpu_build_backend.passes.flow import Destination, Operation
from gpu_build_backend.passes.origins import NONE, Memory, Origins

_MOST_FRAMES = 1000  # of one kernel. Further calls of a function share one frame


def of_kernels(program: flow.Program) -> dict[str, Behaviour]:
    indexes = {symbol: _Index(function) for symbol, function in program.functions.items()}
    return {
        symbol: _Analysis(program, indexes).of_kernel(symbol)
        for symbol, function in program.functions.items()
        if function.parameter_sizes is not None
    }


class _Index:
    """A function's steps, sorted for the analysis."""

    def __init__(self, function: flow.Function) -> None:
        self.function = function
        self.users: dict[str, list[flow.Step]] = defaultdict(list)
        for step in function.steps:
            for source in step.sources:
                self.users[source].append(step)
        self.calls = [step for step in function.steps if isinstance(step, flow.Call)]
        self.stores = [step for step in function.steps if isinstance(step, flow.Store)]


@dataclass(eq=False)
class _Frame:
    """One call of a function. A merged frame stands for many, as in a recursion."""

    index: _Index
    ancestors: frozenset[str]
    is_merged: bool
    has_unknown_caller: bool = False
    values: dict[str, Origins] = field(default_factory=dict)
    callees: dict[flow.Call, _Frame] = field(default_factory=dict)
    callers: list[tuple[_Frame, flow.Call]] = field(default_factory=list)


_Task = tuple[_Frame, flow.Step]


@dataclass(frozen=True)
class _VariableRoots:
    """The two roots that a variable has."""

    address: int
    contents: int  # a pointer that is loaded from it, or through such a pointer


class _Analysis:
    """The analysis of one kernel."""

    def __init__(self, program: flow.Program, indexes: dict[str, _Index]) -> None:
        self._program = program
        self._indexes = indexes
        self._frames: list[_Frame] = []
        self._merged_frames: dict[str, _Frame] = {}
        self._shared = Memory().address(None)
        self._words: list[Word] = []  # the first roots, in the order of their bits
        self._variables: dict[str, _VariableRoots] = {}
        self._waiting: deque[_Task] = deque()
        self._is_waiting: set[_Task] = set()
        self._readers: dict[Memory, dict[_Task, None]] = defaultdict(dict)
        self._read = 0
        self._interchangeable: set[int] = set()  # each has the roots that one test finds equal
        self._outside_memory = Memory()  # what an unknown caller's arguments point to
        self._outside = self._outside_memory.address(None)
        self._escaped = self._outside

    def of_kernel(self, symbol: str) -> Behaviour:
        kernel = self._program.functions[symbol]
        sizes = kernel.parameter_sizes or []
        arguments = [self._parameter(number, size) for number, size in enumerate(sizes)]
        frame = self._new_frame(symbol, frozenset(), is_merged=False)
        for name, argument in zip(kernel.parameters, arguments, strict=True):
            self._assign(frame, name, argument)
        for each in self._frames:  # the list grows meanwhile
            self._enter_callees(each)
        self._settle()
        behaviour = self._behaviour(sizes)
        if self._writes_lasting_memory():
            behaviour.effect = Effect.WRITES
        return behaviour

    def _settle(self) -> None:
        while self._waiting:
            task = self._waiting.popleft()
            self._is_waiting.remove(task)
            self._run(*task)

    def _parameter(self, number: int, size: int) -> Origins:
        """Return the address of a parameter. Any word of one that is large enough may be a pointer."""
        memory = Memory()
        for offset in range(0, size if size >= WORD_BYTES else 0, WORD_BYTES):
            memory.store(offset, WORD_BYTES, Origins(exact=1 << len(self._words)))
            self._words.append(Word(number, offset))
        return memory.address()

    def _variable(self, name: str) -> _VariableRoots:
        if name not in self._variables:
            bit = 1 << len(self._words) + 2 * len(self._variables)
            self._variables[name] = _VariableRoots(bit, bit << 1)
        return self._variables[name]

    def _new_frame(self, symbol: str, ancestors: frozenset[str], is_merged: bool) -> _Frame:
        frame = _Frame(self._indexes[symbol], ancestors | {symbol}, is_merged)
        self._frames.append(frame)
        function = frame.index.function
        for name in function.locals:
            self._assign(frame, name, Memory().address())
        for name in (flow.SHARED, *sorted(function.variables)):
            self._assign(frame, name, self._address_of(name))
        return frame

    def _merged_frame(self, symbol: str) -> _Frame:
        if symbol not in self._merged_frames:
            self._merged_frames[symbol] = self._new_frame(symbol, frozenset(), is_merged=True)
        return self._merged_frames[symbol]

    def _enter_callees(self, frame: _Frame) -> None:
        for call in frame.index.calls:
            is_recursive = call.callee in frame.ancestors
            if frame.is_merged or is_recursive or len(self._frames) > _MOST_FRAMES:
                callee = self._merged_frame(call.callee)
            else:
                callee = self._new_frame(call.callee, frame.ancestors, is_merged=False)
            frame.callees[call] = callee
            callee.callers.append((frame, call))
            self._schedule((frame, call))
        if frame.index.function.calls_through_pointer:
            # The arguments of such a call have escaped, so only the callee's own doings matter.
            for symbol in self._program.address_taken:
                callee = self._merged_frame(symbol)
                callee.has_unknown_caller = True
                for name in callee.index.function.parameters:
                    self._assign(callee, name, self._outside)

    def _schedule(self, task: _Task) -> None:
        if task not in self._is_waiting:
            self._is_waiting.add(task)
            self._waiting.append(task)

    def _assign(self, frame: _Frame, name: str, origins: Origins) -> None:
        before = frame.values.get(name, NONE)
        after = before.joined(origins)
        if after == before or name == flow.NOTHING:
            return
        frame.values[name] = after
        for step in frame.index.users.get(name, ()):
            self._schedule((frame, step))
        if name == frame.index.function.result:
            for task in frame.callers:
                self._schedule(task)
            if frame.has_unknown_caller:
                self._escape(after)

    def _escape(self, origins: Origins) -> None:
        self._escaped = self._escaped.joined(origins)

    def _run(self, frame: _Frame, step: flow.Step) -> None:
        sources = [frame.values.get(name, NONE) for name in step.sources]
        if isinstance(step, flow.Compute):
            self._assign(frame, step.target, _computed(step, sources))
        elif isinstance(step, flow.Load):
            self._assign(frame, step.target, self._load(frame, step, *sources))
        elif isinstance(step, flow.Store):
            self._store(frame, step, *sources)
        elif isinstance(step, flow.Call):
            self._call(frame, step, sources)
        elif isinstance(step, flow.Equality):
            first, second = (each.exact for each in sources)
            if first and second and first != second:
                self._interchangeable.add(first | second)
        else:
            for each in sources:
                self._escape(each)

    def _load(self, frame: _Frame, step: flow.Load, address: Origins) -> Origins:
        found = NONE
        for memory, offset in address.moved(step.offset).places:
            self._readers[memory][frame, step] = None
            found = found.joined(memory.load(offset, step.size))
        if address.roots >> len(self._words):
            found = found.joined(self._load_from_variables(address.roots, step.size))
        return found

    def _load_from_variables(self, roots: int, size: int) -> Origins:
        self._read |= roots
        contents = 0
        pointees: list[str] = []
        for name, own in list(self._variables.items()):
            if roots & (own.address | own.contents) and size >= WORD_BYTES:
                contents |= own.contents
            if roots & own.address:
                pointees += self._program.variables[name].pointees
        found = Origins(exact=contents)
        for name in pointees:
            found = found.joined(self._address_of(name).uncertain())
        return found

    def _address_of(self, name: str) -> Origins:
        return self._shared if name == flow.SHARED else Origins(exact=self._variable(name).address)

    def _store(self, frame: _Frame, step: flow.Store, address: Origins, value: Origins) -> None:
        if value == NONE:
            return
        # Memory is reused, so a load from it need not give what this store put there.
        if step.destination is not Destination.ARGUMENT or frame.is_merged:
            value = value.uncertain()
        for memory, offset in address.moved(step.offset).places:
            if memory.store(offset, step.size, value):
                for task in self._readers[memory]:
                    self._schedule(task)

    def _call(self, frame: _Frame, call: flow.Call, arguments: list[Origins]) -> None:
        callee = frame.callees[call]
        function = callee.index.function
        for name, argument in zip(function.parameters, arguments, strict=False):
            self._assign(callee, name, argument)
        for variadic in arguments[len(function.parameters) :]:
            self._escape(variadic)
        result = callee.values.get(function.result, NONE)
        self._assign(frame, call.target, result.uncertain() if callee.is_merged else result)

    def _escaped_roots(self) -> int:
        """Return the roots that escape, by themselves or in memory whose address does."""
        roots = self._escaped.roots
        seen = {place.memory for place in self._escaped.places}
        unvisited = list(seen)
        while unvisited:
            contents = unvisited.pop().everything
            roots |= contents.roots
            new = {place.memory for place in contents.places} - seen
            seen |= new
            unvisited += new
        return roots

    def _finish_stores(self) -> list[Origins]:
        """Return the address of each store that may outlast the block. What it stores escapes."""
        addresses = []
        for frame in self._frames:
            for store in frame.index.stores:
                address, value = (frame.values.get(name, NONE) for name in store.sources)
                is_lasting = store.destination is Destination.ANYWHERE
                if is_lasting:
                    addresses.append(address)
                if is_lasting or not address.places:
                    self._escape(value)
        return addresses

    def _writes_lasting_memory(self) -> bool:
        """Return whether a store may outlast the launch. This comes last, as it adds origins.

        A function that is not inlined may store to local or shared memory through a generic address.
        """
        if not all(map(self._is_private, self._finish_stores())):
            return True
        # So far a pointer that is loaded from global memory has no origin, and a choice between
        # it and a private one would pass for private.
        self._outside_memory.store(None, WORD_BYTES, self._outside)
        for frame in self._frames:
            for step in frame.index.function.steps:
                if not isinstance(step, flow.Load) or step.size < WORD_BYTES:
                    continue
                if not self._is_private(frame.values.get(step.sources[0], NONE)):
                    self._assign(frame, step.target, self._outside)
        self._settle()
        return not all(map(self._is_private, self._finish_stores()))

    def _is_private(self, address: Origins) -> bool:
        memories = {place.memory for place in address.places}
        return bool(memories) and not address.roots and self._outside_memory not in memories

    def _behaviour(self, sizes: list[int]) -> Behaviour:
        functions = {frame.index.function for frame in self._frames}
        addresses = self._finish_stores()
        escaped = self._escaped_roots()
        certain = 0
        possible = escaped
        likely = 0  # a root that is only part of an index is not among these
        for address in addresses:
            certain |= address.bases
            possible |= address.roots
            likely |= address.exact or address.roots
        for roots in [each for each in self._interchangeable if each & possible]:
            certain &= ~roots
            possible |= roots
        if any(each.may_write_any_pointer for each in functions):
            possible |= (1 << len(self._words)) - 1
        stops = any(each.stops for each in functions)
        prints = any(each.prints for each in functions)
        effect = Effect.STOPS if stops else Effect.NONE
        if prints or any(each.has_unknown_effect for each in functions):
            effect = Effect.WRITES
        behaviour = Behaviour(effect, len(sizes), stops=stops, prints=prints)
        for bit, word in enumerate(self._words):
            if certain >> bit & 1:
                behaviour.written.append(word)
            elif possible >> bit & 1:
                behaviour.maybe_written.append(word)
        for name, own in sorted(self._variables.items()):
            variable = self._program.variables[name]
            if own.address & (self._read | escaped) and not variable.is_constant:
                behaviour.read_variables.append(variable.symbol)
            if own.address & possible and variable.is_writable:
                behaviour.written_variables.append(variable.symbol)
            if own.contents & likely:
                behaviour.variables_written_through.append(variable.symbol)
        return behaviour


def _computed(step: flow.Compute, sources: list[Origins]) -> Origins:
    found = NONE
    for each in sources:
        found = found.joined(each)
    match step.operation:
        case Operation.MOVE:
            return found.moved(step.offset)
        case Operation.SUM if all(each.exact for each in sources):
            return found.joined(found.after_arithmetic())  # only one of them is the base
        case Operation.SUM:
            return found.moved(None)
        case Operation.ARITHMETIC:
            return found.after_arithmetic()
        case Operation.SHORT_SHIFT:
            return found.after_short_shift()
        case Operation.LOW_BITS:
            return found.low_bits()
    return found.after_anything()
