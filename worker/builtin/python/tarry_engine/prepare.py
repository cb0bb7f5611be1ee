"""Turns a checkpoint into a model folder. Progress goes to standard output."""

import tempfile
from pathlib import Path

from tarry_engine import disk, hub, t5, t5_config, t5_convert
from tarry_engine.manifest import Manifest


def from_folder(name: str, revision: str, output: Path) -> None:
    """Convert the checkpoint in the folder called name."""
    with disk.reporting_full():
        _convert(Path(name), name, revision, output)


def from_hub(name: str, revision: str, output: Path) -> None:
    """Download a checkpoint and convert it. The download is not kept."""
    # Inside output, it is on the disk that was checked and is swept up if this is killed.
    with disk.reporting_full(), tempfile.TemporaryDirectory(dir=output) as download:
        repository = hub.Repository(name, revision, Path(download))

        # Every reason to refuse that can be known comes before the large file.
        repository.download(t5_config.FILE)
        t5_config.read(repository.folder)
        repository.download(t5.TOKENIZER_FILE)
        size_bytes = repository.size_bytes(t5_convert.WEIGHTS_FILE)
        disk.require(output, size_bytes * 3 // 2)  # The int8 copy is at most half as large.

        repository.download(t5_convert.WEIGHTS_FILE)
        _convert(repository.folder, name, revision, output)


def _convert(checkpoint: Path, name: str, revision: str, output: Path) -> None:
    config = t5_config.read(checkpoint)
    print("  converting to int8", flush=True)
    t5_convert.convert(checkpoint, config, output)
    Manifest(name, revision, t5.FAMILY, config.max_input_tokens, config.prefixes).write(output)
