"""Reads nvcc's flags, and gives each its effect with every compiler or refuses it."""
