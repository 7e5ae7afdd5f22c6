"""The front end for CUDA C++ and HIP C++. language.py has its `Language` record."""
