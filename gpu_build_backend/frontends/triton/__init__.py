"""The front end for Triton, which compiles the @triton.jit kernels of a Python file."""
