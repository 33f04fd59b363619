"""Lock Python packages with uv."""
