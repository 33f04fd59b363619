"""Lock Debian packages with apt."""
