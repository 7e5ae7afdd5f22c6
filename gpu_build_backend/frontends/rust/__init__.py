"""Rust. language.py has the record."""
