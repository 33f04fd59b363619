"""Locking Debian packages with apt."""
