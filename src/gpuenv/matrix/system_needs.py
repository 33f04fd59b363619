"""The model of system-needs.yaml: the libraries, programs and compilers that Python packages need."""

from gpuenv.matrix.fields import Format, MatrixModel


class SystemNeeds(MatrixModel):
    """The contents of system-needs.yaml."""

    format: Format
