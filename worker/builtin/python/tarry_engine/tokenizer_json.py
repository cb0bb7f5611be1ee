"""Makes a SentencePiece model of the tokenizer.json that Transformers made from one.

Some conversions of NLLB have no other tokenizer. The file keeps all that BPE needs: the pieces
in the order of their merges, and the table that normalizes text.
"""

import base64
import json
import struct
from pathlib import Path
from typing import Any

FILE = "tokenizer.json"

# The numbers below are those of SentencePiece's sentencepiece_model.proto.
_NORMAL, _UNKNOWN, _CONTROL = 1, 2, 3
_BPE = 2


def model_proto(path: Path) -> bytes:
    """Return the serialized model. Raise ValueError if the file is not of BPE."""
    try:
        fields = json.loads(path.read_bytes())
        model = fields["model"]
        if model["type"] != "BPE":
            raise ValueError(f"its model is {model['type']}")
        ranks = model["vocab"]
        kinds = {token["content"]: _CONTROL for token in fields["added_tokens"]}
        kinds[model["unk_token"]] = _UNKNOWN
        pieces = [
            _bytes(1, piece.encode()) + _float(2, -rank) + _number(3, kinds.get(piece, _NORMAL))
            for piece, rank in ranks.items()
        ]
        normalizer = _bytes(2, _character_map(fields["normalizer"]))
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError("it is not laid out as a tokenizer") from error
    trainer = _number(3, _BPE)
    return b"".join([*(_bytes(1, p) for p in pieces), _bytes(2, trainer), _bytes(3, normalizer)])


def _character_map(normalizer: dict[str, Any] | None) -> bytes:
    for step in normalizer.get("normalizers", [normalizer]) if normalizer else []:
        if step["type"] == "Precompiled":
            return base64.b64decode(step["precompiled_charsmap"])
    return b""


# Protocol Buffers' wire format. The engine's environment has no library for it.


def _number(field: int, value: int) -> bytes:
    return _varint(field << 3) + _varint(value)


def _bytes(field: int, value: bytes) -> bytes:
    return _varint(field << 3 | 2) + _varint(len(value)) + value


def _float(field: int, value: float) -> bytes:
    return _varint(field << 3 | 5) + struct.pack("<f", value)


def _varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])
