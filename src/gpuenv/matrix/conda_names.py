"""The model of conda-names.yaml: what conda's packages are called on PyPI and in Debian."""

from gpuenv.matrix.fields import Format, MatrixModel


class CondaNames(MatrixModel):
    """The contents of conda-names.yaml."""

    format: Format
