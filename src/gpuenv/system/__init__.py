"""The host: files, folders, processes, disk space and tar archives. Nothing here knows of stacks or images."""
