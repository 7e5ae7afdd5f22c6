"""Follows a value that is read from memory to what it is used for, within one function."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from gpu_build_backend.languages.llvm_ir.cpu.module_text import VALUE, Function
from gpu_build_backend.languages.llvm_ir.cpu.origins import Origins
from gpu_build_backend.languages.llvm_ir.llvm import NAME

_RESULT = re.compile(rf"  (%{NAME}) = ")
_LOCAL_NAME = re.compile(rf"%{NAME}")
# What the caller or another function does with a value is not known. A load through it follows a link.
_MAY_DECIDE = re.compile(r"  (br|switch|ret) |.*\bcall (?![^@]*@llvm\.)|.* = load ")
_STORE = re.compile(rf"  store (?:volatile )?\S+ (%{NAME}), ptr (.*), align ")
_SWAP = re.compile(rf"= cmpxchg (?:weak |volatile )*ptr ({VALUE}), \S+ (%{NAME}),")
_SAME_BITS = re.compile(r"= (phi|bitcast) ")
_CLEARS_BITS = re.compile(rf"= and i\d+ %{NAME}, -?\d+\b")
_SETS_BITS = re.compile(r"= or ")


class Purposes:
    """Each question is about the instruction that reads, and the pointer that it reads through."""

    def __init__(self, function: Function, origins: Origins, is_kernel: bool) -> None:
        self._origins = origins
        self._results = set(origins.parameters) if is_kernel else set()
        self._users: dict[str, list[str]] = defaultdict(list)
        for line in function.lines:
            if "#dbg_" not in line:
                for name in set(_LOCAL_NAME.findall(line)) - {_result(line)}:
                    self._users[name].append(line)

    def decides(self, line: str) -> bool:
        users = list(self._downstream(line, _RESULT))
        if any(map(_MAY_DECIDE.match, users)):
            return True
        # It may be read again, unless it goes to the kernel's results.
        values = set(map(_result, [line, *users]))
        stores = [each for each in map(_STORE.match, users) if each and each[1] in values]
        return any(self._origins.base_of(each[2]) not in self._results for each in stores)

    def is_guess(self, line: str, pointer: str) -> bool:
        """Is it what a compare-and-swap on the same array expects? That notices a stale one."""
        base = self._origins.base_of(pointer)
        users = list(self._downstream(line, _SAME_BITS))
        copies = {_result(line), *map(_result, filter(_SAME_BITS.search, users))}
        swaps = filter(None, map(_SWAP.search, users))
        return any(each[2] in copies and self._origins.base_of(each[1]) == base for each in swaps)

    def puts_back(self, line: str, pointer: str) -> bool:
        """Clang sets a bit-field with a load, an `and`, an `or` and a store."""
        for pattern in (
            _CLEARS_BITS,
            _SETS_BITS,
            re.compile(rf"  store .*, ptr {re.escape(pointer)},"),
        ):
            users = self._users[_result(line)]
            if len(users) != 1 or not pattern.search(users[0]):
                return False
            (line,) = users
        return True

    def _downstream(self, line: str, hands_on: re.Pattern[str]) -> Iterator[str]:
        """The instructions that use its result, or that of such a one which matches `hands_on`."""
        seen = {line}
        unread = [line]
        while unread:
            for user in self._users[_result(unread.pop())]:
                if user not in seen:
                    seen.add(user)
                    yield user
                    if hands_on.search(user):
                        unread.append(user)


def _result(line: str) -> str:
    match = _RESULT.match(line)
    return match[1] if match else ""
