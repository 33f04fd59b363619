"""Locking Python packages with uv."""
