"""Image layers that are written on the host, kept in the cache, and streamed to an engine or a registry."""
