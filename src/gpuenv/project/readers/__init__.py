"""One reader for each kind of file that `requirements` can name. Each adds to a `Requirements`."""
