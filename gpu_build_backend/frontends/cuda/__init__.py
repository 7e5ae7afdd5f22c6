"""CUDA C++ and HIP C++. language.py has the record."""
