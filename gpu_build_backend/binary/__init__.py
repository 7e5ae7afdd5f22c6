"""Readers of compiled code: bytes in, records out."""
