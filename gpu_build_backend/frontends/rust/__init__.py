"""The front end for Rust. language.py has its `Language` record."""
