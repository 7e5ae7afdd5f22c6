"""Decides what a project's wheel and sdist gain, for the hooks. formats/ writes the archives."""
