"""HTTP that every client shares: URLs, trusted certificates, retries and resumed downloads."""
