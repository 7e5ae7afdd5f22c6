"""One folder or file for each language: its suffixes, its dependencies and its job planners.

record.py says what a language must provide, and table.py lists the languages.
"""
