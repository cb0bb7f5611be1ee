"""What decoding needs to know of a family of models: how text becomes tokens, and back."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from tarry_engine.protocol import Item, Pair


@dataclass(frozen=True)
class Source:
    """A sentence as the model reads it."""

    tokens: list[str]
    text_tokens: int  # How many of them are the sentence's own, not prefixes or markers.
    has_unknown: bool


@dataclass(frozen=True)
class Target:
    """What the model wrote, as text."""

    text: str
    complete: bool  # Whether the model ended it, rather than a limit.
    has_unknown: bool


class Family(Protocol):
    """The tokenizer and prompts of one model. It is used from many threads at once."""

    @property
    def pairs(self) -> Collection[Pair]:
        """The directions that the model translates."""

    @property
    def max_input_tokens(self) -> int:
        """The longest Source.tokens that the model was made for."""

    def encode(self, item: Item) -> Source:
        """Tokenize an item, whose pair must be one of pairs."""

    def decode(self, ids: Sequence[int]) -> Target:
        """Turn all the ids that the model produced into text."""
