"""Asks a compiler for what pyproject.toml declares: instances of templates, variants and constants."""
