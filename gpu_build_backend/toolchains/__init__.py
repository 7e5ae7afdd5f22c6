"""One file for each compiler. Nothing here knows of wheels."""
