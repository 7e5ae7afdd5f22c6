"""Passes and analyses over LLVM IR that more than one back end uses.

A pass is a function that changes an `ir.Module` in place. It runs no compiler and reads no text.
"""
