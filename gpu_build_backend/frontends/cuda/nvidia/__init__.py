"""Compiles CUDA C++ to PTX, with NVRTC or with nvcc."""
