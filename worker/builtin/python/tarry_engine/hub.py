"""Downloads a checkpoint's files from the Hugging Face Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import errors, hf_hub_download
from tqdm import tqdm

from tarry_engine import disk
from tarry_engine.errors import DownloadError, SetupError, UnsupportedModelError

_MIN_BYTES_TO_REPORT = 10_000_000


@dataclass(frozen=True)
class Repository:
    """One revision of a model on the hub, and the folder that its files go to."""

    name: str
    revision: str
    folder: Path

    def size_bytes(self, file: str) -> int:
        """Return the size of a file without downloading it."""
        with _explained(file):
            info = hf_hub_download(
                self.name, file, revision=self.revision, local_dir=self.folder, dry_run=True
            )
        return info.file_size or 0

    def download(self, file: str) -> None:
        """Download a file, with progress on standard output."""
        with _explained(file):
            hf_hub_download(
                self.name, file, revision=self.revision, local_dir=self.folder, tqdm_class=_Progress
            )


@contextmanager
def _explained(file: str) -> Iterator[None]:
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
    except errors.RemoteEntryNotFoundError as error:
        raise UnsupportedModelError(f"it has no {file}") from error
    except Exception as error:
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
