"""Converts a checkpoint with CTranslate2's own converter, which needs PyTorch and Transformers."""

import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tarry_engine import family, marian
from tarry_engine.errors import ConverterNeededError, UnsupportedModelError
from tarry_engine.files import Files

MODEL_TYPES = ("t5", "marian", "m2m_100")  # NLLB is of the last.
QUANTIZATION = "int8"

_WEIGHTS = [
    name + index
    for name in ("model.safetensors", "pytorch_model.bin")
    for index in ("", ".index.json")
]
# What Transformers reads to make a tokenizer, if it is there.
_TOKENIZER_FILES = (
    marian.TOKENIZER_CONFIG,
    "tokenizer.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.json",
    "target_vocab.json",
    "target.spm",
)


def convert(checkpoint: Files, output: Path) -> None:
    """Write the int8 weights, vocabulary and tokenizer of checkpoint into the folder output."""
    pieces = checkpoint.get(family.tokenizer_file(checkpoint))
    if (weights := checkpoint.first(*_WEIGHTS)) is None:
        raise UnsupportedModelError(f"it has no {_WEIGHTS[0]} or {_WEIGHTS[2]}")
    if not (find_spec("torch") and find_spec("transformers")):
        raise ConverterNeededError("it needs PyTorch and Transformers")

    for name in filter(checkpoint.has, _TOKENIZER_FILES):
        checkpoint.get(name)
    if weights.endswith(".json"):
        checkpoint.get_weights(*set(checkpoint.json(weights).get("weight_map", {}).values()))
    else:
        checkpoint.get_weights(weights)

    print("  converting to int8", flush=True)
    with tempfile.TemporaryDirectory(dir=output) as scratch:  # The converter replaces its folder.
        converted = Path(scratch) / "model"
        _run_converter(checkpoint.folder, converted)
        for file in converted.iterdir():
            file.rename(output / file.name)
    shutil.copyfile(pieces, output / pieces.name)
    for name in filter(checkpoint.has, (marian.TOKENIZER_CONFIG, marian.MODEL_CARD)):
        shutil.copyfile(checkpoint.get(name), output / name)


def _run_converter(checkpoint: Path, output: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(str(checkpoint))
    converter.load_tokenizer = _load_tokenizer
    try:
        converter.convert(str(output), quantization=QUANTIZATION)
    except Exception as error:
        # Transformers and its loaders raise every kind of error for a damaged file.
        if isinstance(error, OSError) and error.errno:
            raise
        raise UnsupportedModelError(f"CTranslate2's converter failed on it: {error}") from error


def _load_tokenizer(kind: Any, folder: str, **options: object) -> Any:  # noqa: ANN401
    """Load a tokenizer whose vocabulary is whole. M2M-100's own leaves out its languages."""
    tokenizer = kind.from_pretrained(folder, **options)
    vocabulary = tokenizer.get_vocab() | getattr(tokenizer, "lang_token_to_id", {})
    tokenizer.get_vocab = lambda: vocabulary
    return tokenizer
