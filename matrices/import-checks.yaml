# How packages are imported in an image, and why that fails.
format: 1
