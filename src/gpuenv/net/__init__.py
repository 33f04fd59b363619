"""HTTP that every client shares: URLs, retries and resumed downloads."""
