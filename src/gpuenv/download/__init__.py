"""Download files: the user's index settings, the downloader, and the store that keeps files by hash."""
