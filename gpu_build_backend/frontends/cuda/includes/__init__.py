"""Finds the headers that a source depends on, and makes the forwarding headers that it may ask for."""
