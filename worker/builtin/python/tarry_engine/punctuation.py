"""Gives a model the ASCII form of the punctuation that its vocabulary lacks.

Such a model was trained on text that had that form. internal/native/codec has the same table.
"""

_MARKS = {"'": "‘’‚‛‹›", '"': "“”„‟«»「」『』", "-": "‐‑‒–", " - ": "—―", ".": "。", ",": "、"}  # noqa: RUF001


def substitutes(alphabet: str) -> dict[str, str]:
    """Return the ASCII form of each mark that a model reads only in that form."""
    return {
        mark: plain
        for plain, marks in _MARKS.items()
        if plain.strip() in alphabet
        for mark in marks
        if mark not in alphabet
    }


def widen(alphabet: str) -> str:
    """Add to a model's alphabet the marks that have a substitute."""
    return "".join(sorted({*alphabet, *substitutes(alphabet)}))
