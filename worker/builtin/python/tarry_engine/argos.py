"""Reads a package of Argos Translate, which is what LibreTranslate serves."""

import zipfile
from pathlib import Path, PurePosixPath

from tarry_engine import disk, family
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import ARGOS_TOKENIZERS, Manifest, Prompt
from tarry_engine.protocol import Pair

METADATA = "metadata.json"
WEIGHTS = "model"

_TAGS = {"pb": "pt-BR", "zt": "zh-Hant"}


def unpack(package: Path, output: Path) -> None:
    """Put what is needed of a zipped package, which holds one folder, into output."""
    try:
        with zipfile.ZipFile(package) as archive:
            members = [member for member in archive.infolist() if _is_needed(member)]
            disk.require(output, sum(member.file_size for member in members))
            for member in members:
                member.filename = member.filename.partition("/")[2]
                archive.extract(member, output)
    except (zipfile.BadZipFile, EOFError) as error:
        raise UnsupportedModelError(
            f"it is a file, but no whole Argos package ({error}): for a checkpoint, name its folder"
        ) from error


def _is_needed(member: zipfile.ZipInfo) -> bool:
    parts = PurePosixPath(member.filename).parts
    return len(parts) > 1 and parts[1] in (METADATA, WEIGHTS, *ARGOS_TOKENIZERS)


def describe(files: Files) -> Manifest:
    """Return the manifest of an unpacked package."""
    metadata = files.json(METADATA)
    codes = [metadata.get("from_code"), metadata.get("to_code")]
    if not all(code and isinstance(code, str) for code in codes):
        raise UnsupportedModelError(f"its {METADATA} lacks from_code or to_code")
    pair = Pair(*(_TAGS.get(str(code), str(code)) for code in codes))

    files.get(f"{WEIGHTS}/{family.WEIGHTS}")
    name = files.first(*ARGOS_TOKENIZERS) or ARGOS_TOKENIZERS[0]
    pieces = family.load_tokenizer(files.get(name), pair)
    prefix = metadata.get("target_prefix")
    return Manifest(
        tokenizer=name,
        weights=WEIGHTS,
        prompts={pair: Prompt(prefix=[prefix] if prefix else [])},
        alphabet=pieces.alphabet(family.vocabulary(Files(files.folder / WEIGHTS))),
    )
