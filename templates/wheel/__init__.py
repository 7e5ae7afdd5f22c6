"""What is copied into wheels: the shim, the C launcher and the finder of an editable install."""
