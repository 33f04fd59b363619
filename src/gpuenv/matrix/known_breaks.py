"""The model of known-breaks.yaml: the conflicts between packages that no metadata states."""

from gpuenv.matrix.fields import Format, MatrixModel


class KnownBreaks(MatrixModel):
    """The contents of known-breaks.yaml."""

    format: Format
