"""What the hooks do: decide what a project's wheel and sdist gain, and have dist/ write it."""
