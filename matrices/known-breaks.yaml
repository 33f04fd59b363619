# The conflicts between packages that no metadata states.
format: 1
