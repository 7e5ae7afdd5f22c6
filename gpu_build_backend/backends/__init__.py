"""One folder for each vendor: its targets, its compilers, and how to finish and read its images.

record.py says what a vendor must provide, and table.py lists the vendors.
"""
