"""NVIDIA: cubins and PTX. vendor.py has the record."""
