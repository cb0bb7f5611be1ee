"""The T5 family: a task prefix, SentencePiece pieces, and an end token."""

from collections.abc import Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from tarry_engine.family import Source, Target
from tarry_engine.manifest import Manifest
from tarry_engine.protocol import Item

FAMILY = "t5"
TOKENIZER_FILE = "spiece.model"


def load_tokenizer(folder: Path) -> SentencePieceProcessor:
    """Load the tokenizer of a checkpoint or of a prepared model."""
    return SentencePieceProcessor(model_proto=(folder / TOKENIZER_FILE).read_bytes())


class T5:
    """The Family of a T5 model."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._pieces = load_tokenizer(folder)
        self._size = self._pieces.get_piece_size()
        self._end = self._pieces.eos_id()
        self._unknown = self._pieces.unk_id()
        self._prefixes = {
            pair: self._pieces.encode(prefix) for pair, prefix in manifest.prefixes.items()
        }
        self.pairs = self._prefixes.keys()
        self.max_input_tokens = manifest.max_input_tokens

    def encode(self, item: Item) -> Source:
        """Tokenize an item."""
        ids = self._pieces.encode(item.text)
        tokens = self._pieces.id_to_piece([*self._prefixes[item.pair], *ids, self._end])
        return Source(tokens, text_tokens=len(ids), has_unknown=self._unknown in ids)

    def decode(self, ids: Sequence[int]) -> Target:
        """Turn the model's output into text."""
        # The model has more rows than the tokenizer has pieces: sentinels, and padding.
        known = [id_ if id_ < self._size else self._unknown for id_ in ids]
        # The mark for an unknown token comes with spaces of its own.
        text = " ".join(self._pieces.decode(known).split())
        return Target(text, complete=ids[-1] == self._end, has_unknown=self._unknown in known)
