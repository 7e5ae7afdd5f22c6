"""Triton: the @triton.jit kernels of a Python file."""
