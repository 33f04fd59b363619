"""The model of import-checks.yaml: how packages are imported in an image, and why that fails."""

from gpuenv.matrix.fields import Format, MatrixModel


class ImportChecks(MatrixModel):
    """The contents of import-checks.yaml."""

    format: Format
