"""Turns text into tokens and back. Each tokenizer is used from many threads at once."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from tarry_engine import tokenizer_json
from tarry_engine.protocol import Pair

BPE_FILE = "bpe.model"


class Pieces:
    """SentencePiece, which nearly all models use."""

    def __init__(self, path: Path) -> None:
        is_json = path.name == tokenizer_json.FILE
        proto = tokenizer_json.model_proto(path) if is_json else path.read_bytes()
        self.processor = SentencePieceProcessor(model_proto=proto)

    def encode(self, text: str) -> list[str]:
        """Return the tokens of text."""
        return list(self.processor.id_to_piece(self.processor.encode(text)))

    def decode(self, tokens: Sequence[str]) -> str:
        """Join tokens, which may be those of another language's tokenizer."""
        return str(self.processor.decode_pieces(list(tokens))).replace("▁", " ") if tokens else ""

    def alphabet(self, vocabulary: Iterable[str]) -> str:
        """Return the characters that a model with the vocabulary reads, or "" for all."""
        known = set(vocabulary)
        if "<0xFF>" in known:  # It falls back on bytes.
            return ""
        readable = {token for token in known if len(token) == 1 and token != "▁"}
        readable = {c for c in readable if self.processor.piece_to_id(c) != self.processor.unk_id()}
        # Others are normalized first. That suits "…" and "ﬁ", but would make "2" of "²".
        for c in map(chr, range(sys.maxunicode + 1)):
            if unicodedata.decomposition(c) and unicodedata.category(c)[0] in "LP":
                plain = set(self.processor.normalize(c)) - {"▁"}
                if plain and plain <= readable:
                    readable.add(c)
        return "".join(sorted(readable))


class Moses:
    """Moses's word splitting and then BPE, which some Argos packages use."""

    def __init__(self, path: Path, pair: Pair) -> None:
        # They take a third of a second to import.
        import sacremoses
        from subword_nmt.apply_bpe import BPE

        self._normalizer = sacremoses.MosesPunctNormalizer(pair.source)
        self._splitter = sacremoses.MosesTokenizer(pair.source)
        self._joiner = sacremoses.MosesDetokenizer(pair.target)
        with path.open(encoding="utf-8") as codes:
            self._bpe = BPE(codes)

    def encode(self, text: str) -> list[str]:
        """Return the tokens of text."""
        words = self._splitter.tokenize(self._normalizer.normalize(text))
        self._bpe.cache = {}  # It would grow without bound.
        return list(self._bpe.segment_tokens(words))

    def decode(self, tokens: Sequence[str]) -> str:
        """Join tokens."""
        words = (" ".join(tokens) + " ").replace("@@ ", "").split()
        return str(self._joiner.detokenize(words))

    def alphabet(self, vocabulary: Iterable[str]) -> str:
        """Return the characters that a model with the vocabulary reads."""
        readable = set("".join(vocabulary))
        readable |= {c for c in "'\"‘’“”…–—" if set("".join(self.encode(c))) <= readable}
        return "".join(sorted(readable))


Tokenizer = Pieces | Moses


def load(path: Path, pairs: Iterable[Pair]) -> Tokenizer:
    """Load the tokenizer of a model that translates the pairs."""
    return Moses(path, next(iter(pairs))) if path.name == BPE_FILE else Pieces(path)
