"""AMD: code objects, or hsacos. vendor.py has the record."""
