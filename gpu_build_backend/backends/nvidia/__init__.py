"""The back end for NVIDIA, whose images are cubins and PTX. vendor.py has its record."""
