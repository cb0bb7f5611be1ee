"""Fills in the letters that a model wanted to write, but has no token for.

T5 has no Ä, so it writes the unknown token and then "rzte". Few of a language's letters can
be the missing one, and the rest of the word tells them apart.
"""

import re

UNKNOWN = "⁇"

# For each letter, the words in which it stands. The first that fits is taken.
_WORDS = {
    "de": {"Ö": r"⁇(l(?!t)|ff|fen|k|st[elr]r?(?!$|n$)|rt|d|se|z)\w*", "Ä": r"⁇\w+"},
    "fr": {
        "À": "⁇",
        "Ç": "⁇a",
        "Ê": r"⁇t\w+",
        "Â": r"⁇[gm]\w+",
        "œ": r"\w*⁇(u|il)\w*",
        "ë": r"\w*[aou]⁇l?",
        "ï": r"\w*[aou]⁇\w+",
    },
    "ro": {"Ț": r"⁇(ar[aă]|ăr|in[etu]\w*|es|el|ig|ip|ev)\w*", "Ș": r"⁇\w+"},
}


def fill(text: str, language: str) -> str:
    """Replace each UNKNOWN in text that one of the language's letters fits."""

    def filled(match: re.Match[str]) -> str:
        for letter, words in _WORDS.get(language, {}).items():
            if re.fullmatch(words, match[0]):
                return match[0].replace(UNKNOWN, letter)
        return match[0]

    return re.sub(r"\b\w+⁇\w*|⁇\w*", filled, text)
