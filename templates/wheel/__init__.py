"""What is copied into wheels: the shim, the native launcher and the finder of an editable install."""
