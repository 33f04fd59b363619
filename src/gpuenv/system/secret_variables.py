"""The environment variables that hold secrets, which no child process may see."""

SIGNING_KEY_VARIABLE = "GPUENV_SIGNING_KEY"


PASSWORD_VARIABLE = "GPUENV_KEY_PASSWORD"


# A solver may run a package's setup.py, which must not see these.
SECRET_VARIABLES = (SIGNING_KEY_VARIABLE, PASSWORD_VARIABLE)
