"""LLVM as the oracle of the IR's parser and printer."""

import difflib

import llvmlite.binding as llvm


def as_llvm_prints(text):
    return str(llvm.parse_assembly(text, llvm.create_context()))


def check(text, printed):
    """Fail unless LLVM reads the same module from both texts."""
    before = as_llvm_prints(text).splitlines()
    after = as_llvm_prints(printed).splitlines()
    if before != after:
        difference = list(difflib.unified_diff(before, after, lineterm="", n=0))[:12]
        raise AssertionError("the round trip has changed a module:\n" + "\n".join(difference))
