"""The environment variables that hold gpuenv's secrets."""

SIGNING_KEY_VARIABLE = "GPUENV_SIGNING_KEY"
PASSWORD_VARIABLE = "GPUENV_KEY_PASSWORD"
SECRET_VARIABLES = (SIGNING_KEY_VARIABLE, PASSWORD_VARIABLE)
"""`run_tool` keeps these from the programs that it starts, since a solver may run a package's setup.py."""
