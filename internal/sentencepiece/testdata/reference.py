"""Runs SentencePiece itself for reference_test.go. Reads one JSON request and prints the answer."""

import base64
import io
import json
import sys
from typing import Any

import sentencepiece


def train(request: dict[str, Any]) -> str:
    """Return a model, in base64, that is trained on the sentences with the options."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(request["sentences"]),
        model_writer=model,
        num_threads=1,
        minloglevel=2,
        **request["options"],
    )
    return base64.b64encode(model.getvalue()).decode()


def tokenize(request: dict[str, Any]) -> dict[str, Any]:
    """Encode each text and decode each sequence of ids. The model and the texts are in base64."""
    processor = sentencepiece.SentencePieceProcessor(
        model_proto=base64.b64decode(request["model"])
    )
    encoded, decoded = [], []
    for text in request["texts"]:
        result = processor.encode(base64.b64decode(text), return_type="offset_mapping")
        spans = [{"start": start, "end": end} for start, end in result["offsets"]]
        encoded.append({"ids": result["ids"], "spans": spans})
    for ids in request["sequences"]:
        result = processor.decode(ids, return_type="offset_mapping", return_bytes=True)
        decoded.append(
            [result["text"][start:end].decode() for start, end in result["offsets"]]
        )
    return {"encoded": encoded, "decoded": decoded}


if __name__ == "__main__":
    command = {"train": train, "tokenize": tokenize}[sys.argv[1]]
    print(json.dumps(command(json.load(sys.stdin.buffer))))
