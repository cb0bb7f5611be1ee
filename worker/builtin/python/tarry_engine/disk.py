"""Tells a full disk from other failures."""

import errno
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tarry_engine.errors import DiskFullError


def require(folder: Path, size_bytes: int) -> None:
    """Fail now if folder's disk has less than size_bytes free."""
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes < size_bytes:
        raise DiskFullError(
            f"the model needs {size_bytes / 1e6:.0f} MB and {free_bytes / 1e6:.0f} MB is free"
        )


@contextmanager
def reporting_full() -> Iterator[None]:
    """Turn a write that found no room into a DiskFullError."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError(error.strerror) from error
        raise
