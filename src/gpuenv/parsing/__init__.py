"""Read YAML, JSON and TOML into models, with size limits and errors that name the place."""
