"""Downloads a checkpoint's files from the Hugging Face Hub."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from huggingface_hub import errors, hf_hub_download
from tqdm import tqdm

from tarry_engine import disk
from tarry_engine.errors import DownloadError, SetupError, UnsupportedModelError
from tarry_engine.files import Files

_MIN_BYTES_TO_REPORT = 10_000_000


@dataclass(frozen=True)
class Repository(Files):
    """One revision of a model on the hub. Its files go to folder as they are asked for."""

    name: str
    revision: str

    def has(self, name: str) -> bool:
        """Report whether there is such a file, without downloading it."""
        return super().has(name) or self._size_bytes(name) is not None

    def get(self, name: str) -> Path:
        """Download a file, with progress on standard output."""
        if not super().has(name):
            with _explaining_errors(name):
                self._download(name, tqdm_class=_Progress)
        return super().get(name)

    def get_weights(self, *names: str) -> None:
        """Download large files, if there is room for them and their int8 copy."""
        disk.require(self.folder, sum(self._size_bytes(name) or 0 for name in names) * 3 // 2)
        super().get_weights(*names)

    def _size_bytes(self, name: str) -> int | None:
        with _explaining_errors(name):
            return self._download(name, dry_run=True).file_size or 0
        return None

    def _download(self, name: str, **options: Any) -> Any:  # noqa: ANN401
        return hf_hub_download(
            self.name, name, revision=self.revision, local_dir=self.folder, **options
        )


def set_up_proxies() -> None:
    """Make the environment's SOCKS proxies fit for the hub's client. Call it before any download.

    The client sets up every proxy that is named, and fails on one that it would never use.
    """
    for variable, value in os.environ.items():
        if variable.lower() not in ("all_proxy", "http_proxy", "https_proxy"):
            continue
        if value.startswith("socks://"):  # GNOME's settings write that.
            os.environ[variable] = value.replace("socks", "socks5", 1)
        if value.startswith("socks") and not find_spec("socksio"):
            raise DownloadError(
                f"{variable} names a SOCKS proxy, which these Python packages cannot use: "
                f"remove {sys.prefix}, so that they are installed anew"
            )


@contextmanager
def _explaining_errors(file: str) -> Iterator[None]:
    """Say why the hub failed. That a file is not there is no failure: the block just ends."""
    try:
        with disk.reporting_full():
            yield
    except SetupError:
        raise
    except errors.GatedRepoError as error:
        raise UnsupportedModelError("it is gated: accept its terms and set HF_TOKEN") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UnsupportedModelError(
            "there is no such folder, and no such model on the hub (a private one needs HF_TOKEN)"
        ) from error
    except Exception as error:
        cause = error.__cause__ if isinstance(error.__cause__, errors.HfHubHTTPError) else error
        if isinstance(cause, errors.HfHubHTTPError) and (
            cause.response.status_code == HTTPStatus.NOT_FOUND
        ):
            return
        # The client's transports share no base class for their errors, and it wraps some of
        # them in advice about a cache that is not used here.
        raise DownloadError(f"{file}: {error.__cause__ or error}") from error


class _Progress(tqdm):  # type: ignore[misc]  # tqdm publishes no types.
    """Prints a line for each fifth of a large file, which suits a log as well as a terminal."""

    def __init__(self, *, total: int | None = None, initial: int = 0, **_: Any) -> None:  # noqa: ANN401
        super().__init__(total=total, initial=initial, disable=True)
        self._fifths_shown = 0

    def update(self, n: float = 1) -> None:
        self.n += n
        if not self.total or self.total < _MIN_BYTES_TO_REPORT:
            return
        fifths = int(5 * self.n / self.total)
        if fifths > self._fifths_shown:
            self._fifths_shown = fifths
            print(f"  {self.n / 1e6:.0f} of {self.total / 1e6:.0f} MB", flush=True)
