"""Locking what a project adds besides Python packages: Debian's, conda-forge's, and compilers."""
