"""Turns whatever --model names into a model folder. Progress goes to standard output."""

import tempfile
from dataclasses import replace
from pathlib import Path

from tarry_engine import argos, convert, disk, family, hub, marian, t5_config, t5_convert
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import Manifest


def from_path(name: str, revision: str, output: Path) -> None:
    """Prepare the package or folder at name. A folder that needs no conversion is not copied."""
    files = Files(Path(name).absolute())
    with disk.reporting_full():
        if files.folder.is_file():
            argos.unpack(files.folder, output)
            manifest = argos.describe(Files(output))
        elif files.has(argos.METADATA) and (files.folder / argos.WEIGHTS).is_dir():
            manifest = _with_paths_in(files.folder, argos.describe(files))
        elif files.has(family.WEIGHTS):
            manifest = _with_paths_in(files.folder, family.describe(files, name))
        else:
            manifest = _convert(files, name, output)
        replace(manifest, name=name, revision=revision).write(output)


def _with_paths_in(folder: Path, manifest: Manifest) -> Manifest:
    weights, tokenizer = folder / manifest.weights, folder / manifest.tokenizer
    return replace(manifest, weights=str(weights), tokenizer=str(tokenizer))


def from_hub(name: str, revision: str, output: Path) -> None:
    """Download a model, and convert it if it needs that. Only the result is kept."""
    hub.set_up_proxies()
    # Inside output, it is on the disk that was checked and is swept up if this is killed.
    with disk.reporting_full(), tempfile.TemporaryDirectory(dir=output) as download:
        files = hub.Repository(Path(download), name, revision)
        files.get(family.CONFIG)
        prepare = _download if files.has(family.WEIGHTS) else _convert
        replace(prepare(files, name, output), name=name, revision=revision).write(output)


def _download(files: Files, name: str, output: Path) -> Manifest:
    # Every reason to refuse that can be known comes before the large file.
    manifest = family.describe(files, name)
    files.get_weights(family.WEIGHTS)
    needed = [family.WEIGHTS, family.CONFIG, manifest.tokenizer, *family.VOCABULARIES]
    for file in list(filter(files.has, needed)):
        files.get(file).rename(output / file)
    return manifest


def _convert(checkpoint: Files, name: str, output: Path) -> Manifest:
    config = checkpoint.json(family.CONFIG)
    if (kind := config.get("model_type")) not in convert.MODEL_TYPES:
        raise UnsupportedModelError(f"the model_type in its {family.CONFIG} is {kind!r}")

    if kind == "marian":
        marian.sources(checkpoint, name)  # It may refuse, which should come before the weights.
    prefixes = t5_config.prefixes(config) if kind == "t5" else None
    if kind == "t5" and checkpoint.has(t5_convert.WEIGHTS_FILE):
        t5_convert.convert(checkpoint, t5_config.parse(config), output)
    else:
        convert.convert(checkpoint, output)

    manifest = family.describe(Files(output), name, prefixes)
    positions = config.get("max_position_embeddings") or config.get("n_positions")
    return replace(manifest, max_tokens=positions or manifest.max_tokens)
