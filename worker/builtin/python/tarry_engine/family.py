"""Works out how to talk to a CTranslate2 model, from the tokenizer that is beside it."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tarry_engine import marian, tokenizer, tokenizer_json
from tarry_engine.codec import END
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import T5_TOKENIZER, Manifest, Prompt
from tarry_engine.protocol import Pair

CONFIG = "config.json"
WEIGHTS = "model.bin"
VOCABULARIES = [
    f"{side}_vocabulary.{kind}"
    for side in ("shared", "source", "target")
    for kind in ("json", "txt")
]

T5, MARIAN, MULTILINGUAL = T5_TOKENIZER, "source.spm", "sentencepiece.bpe.model"

# Every T5 was trained on these, and a converted one no longer says so.
_T5_PREFIXES = {
    Pair("en", code): f"translate English to {language}: "
    for code, language in (("de", "German"), ("fr", "French"), ("ro", "Romanian"))
}
# The token that names a language in M2M-100, and in NLLB.
_LANGUAGE = re.compile(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3})")


def tokenizer_file(files: Files) -> str:
    """Return the name of the model's tokenizer, which tells its family."""
    if name := files.first(T5, MARIAN, MULTILINGUAL):
        return name
    if files.has(tokenizer_json.FILE):
        added = files.json(tokenizer_json.FILE).get("added_tokens")
        if _LANGUAGE.search(str(added)):
            return tokenizer_json.FILE
    raise UnsupportedModelError(
        f"it has no {T5} (T5), {MARIAN} (OPUS-MT) or {MULTILINGUAL} (M2M-100, NLLB): put its "
        "files in a folder, copy the checkpoint's tokenizer into it, and give --model that folder"
    )


def describe(files: Files, name: str, t5_prefixes: dict[Pair, str] | None = None) -> Manifest:
    """Return the manifest of the converted model in files, which came from name."""
    kind = tokenizer_file(files)
    pieces, tokens = load_tokenizer(files.get(kind)), vocabulary(files)
    manifest = Manifest(
        tokenizer=kind,
        after=[] if files.json(CONFIG).get("add_source_eos") else [END],
        alphabet=pieces.alphabet(tokens),
    )
    if kind in (MULTILINGUAL, tokenizer_json.FILE):
        return replace(manifest, languages=_languages(tokens))
    if kind == MARIAN:
        return replace(manifest, prompts=marian.prompts(files, name, tokens))
    if t5_prefixes is None and "<2de>" in tokens:
        raise UnsupportedModelError("it is MADLAD-400, which has T5's layers but not its prompts")
    prefixes = (t5_prefixes or _T5_PREFIXES).items()
    return replace(manifest, prompts={pair: Prompt(pieces.encode(s)) for pair, s in prefixes})


def load_tokenizer(path: Path, pair: Pair | None = None) -> tokenizer.Tokenizer:
    """Load a tokenizer, or say that it is damaged."""
    try:
        return tokenizer.load(path, [pair] if pair else [])
    except (RuntimeError, ValueError, SystemExit) as error:  # BPE exits on a bad line.
        raise UnsupportedModelError(f"its {path.name} is damaged") from error


def vocabulary(files: Files) -> list[str]:
    """Return the tokens that a converted model reads."""
    if (name := files.first(*VOCABULARIES)) is None:
        raise UnsupportedModelError(f"it has no {VOCABULARIES[0]}")
    try:
        content = files.get(name).read_text(encoding="utf-8")
        return list(json.loads(content) if name.endswith(".json") else content.split("\n"))
    except ValueError as error:
        raise UnsupportedModelError(f"its {name} is damaged") from error


def _tag(code: str) -> str:
    return {"ns": "nso"}.get(code, code.replace("_", "-"))  # That one is M2M-100's own.


def _languages(tokens: list[str]) -> dict[str, str]:
    matches = map(_LANGUAGE.fullmatch, tokens)
    languages = {_tag(match[1] or match[2]): match[0] for match in matches if match}
    if len(languages) < 2:
        raise UnsupportedModelError("its vocabulary names no language, as __de__ or deu_Latn would")
    return languages
