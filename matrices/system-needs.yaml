# The libraries, programs and compilers that Python packages need.
format: 1
