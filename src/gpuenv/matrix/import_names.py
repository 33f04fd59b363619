"""The model of import-names.yaml: which package provides a module."""

from gpuenv.matrix.fields import Format, MatrixModel


class ImportNames(MatrixModel):
    """The contents of import-names.yaml."""

    format: Format
