"""Works out how to talk to a CTranslate2 model, from the tokenizer that is beside it."""

import json
import re
from dataclasses import replace
from pathlib import Path

from tarry_engine import tokenizer
from tarry_engine.codec import END
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import Manifest, Prompt
from tarry_engine.protocol import Pair

CONFIG = "config.json"
WEIGHTS = "model.bin"
TOKENIZER_CONFIG = "tokenizer_config.json"
VOCABULARIES = [
    f"{side}_vocabulary.{kind}"
    for side in ("shared", "source", "target")
    for kind in ("json", "txt")
]

T5, MARIAN, MULTILINGUAL = "spiece.model", "source.spm", "sentencepiece.bpe.model"

# Every T5 was trained on these, and a converted one no longer says so.
_T5_PREFIXES = {
    Pair("en", code): f"translate English to {language}: "
    for code, language in (("de", "German"), ("fr", "French"), ("ro", "Romanian"))
}
_CODE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"


def tokenizer_file(files: Files) -> str:
    """Return the name of the model's tokenizer, which tells its family."""
    if name := files.first(T5, MARIAN, MULTILINGUAL):
        return name
    raise UnsupportedModelError(
        f"it has no {T5} (T5), {MARIAN} (OPUS-MT) or {MULTILINGUAL} (M2M-100, NLLB): "
        "copy the checkpoint's tokenizer into it"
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
    if kind == MULTILINGUAL:
        return replace(manifest, languages=_languages(tokens))
    if kind == MARIAN:
        return replace(manifest, prompts=_marian_prompts(files, name, tokens))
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
    matches = (re.fullmatch(r"__([a-z]{2,3})__|([a-z]{3}_[A-Z][a-z]{3})", t) for t in tokens)
    languages = {_tag(match[1] or match[2]): match[0] for match in matches if match}
    if len(languages) < 2:
        raise UnsupportedModelError("its vocabulary names no language, as __de__ or deu_Latn would")
    return languages


def _marian_prompts(files: Files, name: str, tokens: list[str]) -> dict[Pair, Prompt]:
    config = files.json(TOKENIZER_CONFIG) if files.has(TOKENIZER_CONFIG) else {}
    named = re.search(r"(?<![a-z0-9])([a-z]{2,3})-([a-z]{2,3})$", _without_suffix(Path(name).name))

    def codes(key: str, group: int) -> list[str]:
        listed = config.get(key) or (named[group] if named else "")
        return [_tag(code) for code in str(listed).split("+") if re.fullmatch(_CODE, code)]

    targets = {_tag(t[2:-2]): [t] for t in tokens if re.fullmatch(f">>{_CODE}<<", t)}
    targets = targets or {code: [] for code in codes("target_lang", 2)}
    prompts = {
        Pair(source, target): Prompt(before)
        for source in codes("source_lang", 1)
        for target, before in targets.items()
        if source != target
    }
    if not prompts:
        raise UnsupportedModelError(
            "it does not name its languages: end its folder's name with them, as in opus-mt-en-de, "
            f"or set source_lang and target_lang in {TOKENIZER_CONFIG}, with + between several"
        )
    return prompts


def _without_suffix(name: str) -> str:
    """Drop what people add to the name of a converted model, and what is like a language."""
    return re.sub(r"(?i)opus-mt|[-_.](ct2|ctranslate2|int8|float16|fp16)", "", name)
