"""The host's own processor, as a vendor."""
