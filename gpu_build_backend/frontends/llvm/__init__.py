"""LLVM IR, which is also the second half of any language that compiles to it.

language.py has the record, and back_end.py says what it needs for each vendor.
"""
