"""Turns a sentence into what a model reads, and what the model writes into a sentence."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tarry_engine import letters, punctuation, tokenizer
from tarry_engine.manifest import Manifest, Prompt
from tarry_engine.protocol import Item

END = "</s>"
UNKNOWN = "<unk>"

# Tokens that are no text: the unknown one, padding, sentinels and the names of languages.
_SPECIAL = re.compile(r"<[a-z_]+\d*>|__[a-z]+__|[a-z]{3}_[A-Z][a-z]{3}|madeupword\d+")
# A word of capitals. One with a digit is a code, or one of Tarry's placeholders.
_WORD = re.compile(r"\b[^\W\d]+\b")
# With fewer letters, capitals are likelier an abbreviation than text in all caps.
_MIN_ALL_CAPS_LETTERS = 4


@dataclass(frozen=True)
class Source:
    """A sentence as the model reads it."""

    tokens: list[str]
    prefix: list[str]  # What the output must start with.
    language: str  # Of the output.
    text_tokens: int  # How many of tokens are the sentence's own, not prompts or markers.
    has_unknown: bool
    all_caps: bool  # It was in capitals, which models mostly copy rather than translate.


@dataclass(frozen=True)
class Target:
    """What the model wrote, as text."""

    text: str
    complete: bool  # Whether the model ended it, rather than a limit.
    has_unknown: bool


class Codec:
    """The tokenizer and prompts of one model. It is used from many threads at once."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._tokenizer = tokenizer.load(folder / manifest.tokenizer, manifest.prompts)
        self._after = manifest.after
        self._fills_letters = manifest.is_t5
        self._substitutes = str.maketrans(punctuation.substitutes(manifest.alphabet))

    def encode(self, item: Item, prompt: Prompt) -> Source:
        """Tokenize an item."""
        text = unicodedata.normalize("NFC", item.text).replace("\N{SOFT HYPHEN}", "")
        text = text.translate(self._substitutes)
        all_caps = _is_all_caps(text)
        if all_caps:
            text = _WORD.sub(lambda word: word[0].lower(), text)
            text = _WORD.sub(lambda word: word[0].capitalize(), text, count=1)
        own = self._tokenizer.encode(text)
        tokens = [*prompt.before, *own, *self._after]
        return Source(tokens, prompt.prefix, item.pair.target, len(own), UNKNOWN in own, all_caps)

    def decode(self, source: Source, output: Sequence[str]) -> Target:
        """Turn the tokens that the model produced after the prefix into text."""
        tokens = [letters.UNKNOWN if _SPECIAL.fullmatch(t) else t for t in output if t != END]
        text = self._tokenizer.decode(tokens)
        # If the source has an unknown token, the translation's may be a copy and not a letter.
        if self._fills_letters and not source.has_unknown and letters.UNKNOWN in text:
            text = letters.fill(text, source.language)
        has_unknown = letters.UNKNOWN in text
        text = " ".join(text.replace(letters.UNKNOWN, "").split())
        return Target(text.upper() if source.all_caps else text, END in output, has_unknown)


def _is_all_caps(text: str) -> bool:
    # Among the letters of a script that has no case, capitals are names or abbreviations.
    if not text.isupper() or any(unicodedata.category(c) == "Lo" for c in text):
        return False
    return sum(map(len, _WORD.findall(text))) >= _MIN_ALL_CAPS_LETTERS
