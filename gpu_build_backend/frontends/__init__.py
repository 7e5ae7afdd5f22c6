"""One folder or file for each language: its suffixes, its inputs, and its route to each vendor.

record.py says what a language must provide, and table.py lists the languages.
"""
