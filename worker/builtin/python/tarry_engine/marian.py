"""Finds the languages of an OPUS-MT model.

They keep OPUS's spelling, such as pob and jap, which Tarry's internal/lang reads.
"""

import re
from pathlib import Path

from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import Prompt
from tarry_engine.protocol import Pair

TOKENIZER_CONFIG = "tokenizer_config.json"
MODEL_CARD = "README.md"

_CODE = r"[a-z]{2,3}(?:_[A-Za-z]{2,4})?"

# These stand for many languages: mul, the families of ISO 639-5, and OPUS's older groups.
_GROUP = re.compile(
    "mul|aav|afa|alg|alv|apa|aqa|aql|art|ath|auf|aus|awd|azc|bad|bai|bat|ber|bih|bnt|btk|cai|cau|"
    "cba|ccn|ccs|cdc|cdd|cel|cmc|cpe|cpf|cpp|crp|csu|cus|day|dmn|dra|egx|esx|euq|fiu|fox|gem|gme|"
    "gmq|gmw|grk|hmx|hok|hyx|iir|ijo|inc|ine|ira|iro|itc|jpx|kar|kdo|khi|kro|map|mkh|mno|mun|myn|"
    "nah|nai|ngf|nic|nub|omq|omv|oto|paa|phi|plf|poz|pqe|pqw|pra|qwe|roa|sai|sal|sdv|sem|sgn|sio|"
    "sit|sla|smi|son|sqj|ssa|syd|tai|tbq|trk|tup|tut|tuw|urj|wak|wen|xgn|xnd|ypk|zhx|zle|zls|zlw|"
    "znd|[A-Z_]+"
)

# The hub's copy cannot be edited, so the advice starts with a folder.
_ADVICE = f"in a folder with its files, set source_lang and target_lang in {TOKENIZER_CONFIG}"


def prompts(files: Files, name: str, tokens: list[str]) -> dict[Pair, Prompt]:
    """Return how to ask for each pair of the model, which has the tokens and came from name."""
    targets = {_tag(t[2:-2]): [t] for t in tokens if re.fullmatch(f">>{_CODE}<<", t)}
    if not targets:
        stated = _stated(files, name, "target")
        targets = {tag: [] for tag in _tags(stated) if not _GROUP.fullmatch(tag)}
    found = {
        Pair(source, target): Prompt(before)
        for source in sources(files, name)
        for target, before in targets.items()
        if source != target
    }
    if not found:
        raise _unnamed()
    return found


def sources(files: Files, name: str) -> list[str]:
    """Return the source languages. Those of a group come from the model's card."""
    stated = _stated(files, name, "source")
    if groups := [code for code in stated if _GROUP.fullmatch(code)]:
        members = [code for code in _sources_on_card(files) if not _GROUP.fullmatch(code)]
        if not _tags(members):
            raise UnsupportedModelError(
                f"its source {groups[0]} is a group of languages, which no {MODEL_CARD} lists: "
                f'{_ADVICE}, as in "es+fr"'
            )
        stated += members  # The group stays, for the requests that name it.
    if not (tags := _tags(stated)):
        raise _unnamed()
    return tags


def _stated(files: Files, name: str, side: str) -> list[str]:
    """Return the codes that the configuration, or else the name, gives for one side."""
    config = files.json(TOKENIZER_CONFIG) if files.has(TOKENIZER_CONFIG) else {}
    # People add these to the name of a converted model, and "mt" is like a language.
    bare = re.sub(r"(?i)opus-mt|[-_.](ct2|ctranslate2|int8|float16|fp16)", "", Path(name).name)
    code = r"[a-z]{2,3}|[A-Z][A-Z_]+"
    named = re.search(rf"(?<![A-Za-z0-9])(?P<source>{code})-(?P<target>{code})$", bare)
    return str(config.get(f"{side}_lang") or (named[side] if named else "")).split("+")


def _sources_on_card(files: Files) -> list[str]:
    if not files.has(MODEL_CARD):
        return []
    card = files.get(MODEL_CARD).read_text(encoding="utf-8", errors="replace")
    listed = re.search(r"(?im)^[ *-]*source language\(?s\)?:(.*)", card)
    return listed[1].replace(",", " ").split() if listed else []


def _tags(codes: list[str]) -> list[str]:
    return [_tag(code) for code in codes if re.fullmatch(_CODE, code)]


def _tag(code: str) -> str:
    return code.replace("_", "-")


def _unnamed() -> UnsupportedModelError:
    return UnsupportedModelError(
        "it does not name its languages: end its folder's name with them, as in opus-mt-en-de, "
        f"or, {_ADVICE}, with + between several"
    )
