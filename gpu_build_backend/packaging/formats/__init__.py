"""Writes wheels and sdists, and loads the inner backend. Nothing here knows of GPUs."""
