# Which package provides a module.
format: 1
