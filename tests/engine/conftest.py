import pytest


@pytest.fixture(autouse=True)
def without_the_launcher(monkeypatch):
    """These tests count a project's own jobs, and most of them start with an empty cache."""
    monkeypatch.setenv("GPU_BUILD_LAUNCHER", "python")
