"""The front end for LLVM IR, which is also the second half of any language that compiles to it.

language.py has its `Language` record, and back_ends.py lists the back end for each vendor.
"""
