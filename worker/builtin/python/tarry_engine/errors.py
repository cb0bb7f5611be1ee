"""Why a model could not be prepared. prepare.go knows the exit statuses."""


class SetupError(Exception):
    """A failure that the user can put right."""

    exit_status: int


class UnsupportedModelError(SetupError):
    """The checkpoint is missing, damaged or of a kind that cannot be converted."""

    exit_status = 10


class DownloadError(SetupError):
    """The hub could not be reached, or the transfer broke."""

    exit_status = 11


class DiskFullError(SetupError):
    """There is no room for the download or for the converted model."""

    exit_status = 12


class ConverterNeededError(SetupError):
    """Only the environment with PyTorch and Transformers can convert the checkpoint."""

    exit_status = 13
