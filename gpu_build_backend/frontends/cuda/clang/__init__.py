"""Compiles CUDA and HIP C++ to LLVM IR with clang, for the back ends of AMD and the CPU."""
