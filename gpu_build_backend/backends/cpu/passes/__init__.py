"""The passes of this back end. pipeline.py runs them in order."""
