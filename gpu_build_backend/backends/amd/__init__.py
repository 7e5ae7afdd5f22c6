"""The back end for AMD, whose images are code objects (hsaco). vendor.py has its record."""
