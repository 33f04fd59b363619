# What conda's packages are called on PyPI and in Debian.
format: 1
