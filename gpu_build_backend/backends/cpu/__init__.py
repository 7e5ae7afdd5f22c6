"""The back end for the host's CPU, which counts as a vendor. vendor.py has its record."""
