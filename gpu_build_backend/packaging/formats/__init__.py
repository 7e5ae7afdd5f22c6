"""Wheels, sdists and the inner backend. Nothing here knows of GPUs."""
