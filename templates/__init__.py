"""What is copied into wheels and projects, and the device headers."""
