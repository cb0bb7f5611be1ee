"""Writes model.bin from py3langid's model. model.go describes the format.

pip install py3langid==0.4.0
python convert.py model.bin
"""

import struct
import sys
from pathlib import Path

import numpy as np
from py3langid.langid import MODEL_DIR, MODEL_FILE  # type: ignore[import-not-found]
from py3langid.modelio import load_model  # type: ignore[import-not-found]

WEIGHT_STEP = 0.05  # As in model.go.

# These dialects, creoles and ancient forms are left out. They draw short texts away from the
# standard languages that they resemble, whose models translate them best.
DROPPED = (
    "an ary arz bcl ext gcf gcr gom grc guw hbo lij ltg pcm sdh uzs vec vo wa wuu yue"
)

# The model has two columns for each of these languages, one for each script.
TWO_SCRIPTS = ("sr", "uz")


def ngrams(moves: list[int], rows: list[int], outputs: list[int]) -> dict[int, bytes]:
    """Return each feature's n-gram, which is the automaton's shortest path to that feature."""
    paths = {0: b""}
    found: dict[int, bytes] = {}
    queue = [0]
    for state in queue:
        if outputs[state] >= 0:
            found.setdefault(outputs[state], paths[state])
        start = rows[state] * 256
        for byte, following in enumerate(moves[start : start + 256]):
            if following not in paths:
                paths[following] = paths[state] + bytes([byte])
                queue.append(following)
    return found


def label(code: str, likeliest: bytes) -> str:
    """Return a column's language tag. Its likeliest n-gram shows its script."""
    if code not in TWO_SCRIPTS:
        return code
    return code + ("-Latn" if likeliest.isascii() else "-Cyrl")


def main(output: Path) -> None:
    """Write the model."""
    likelihoods, _, codes, moves, rows, outputs = load_model(MODEL_DIR / MODEL_FILE)
    features = ngrams(moves, rows, outputs)
    kept = [i for i, code in enumerate(codes) if code not in DROPPED.split()]
    likelihoods = likelihoods[:, kept].astype(np.float32)
    floors = likelihoods.min(axis=0)
    weights = np.rint((likelihoods - floors) / WEIGHT_STEP).astype(int)
    best = likelihoods.argmax(axis=0)
    labels = [
        label(codes[i], features[feature])
        for i, feature in zip(kept, best, strict=True)
    ]

    model = bytearray(" ".join(labels).encode() + b"\n")
    model += struct.pack(f"<{len(floors)}f", *floors)
    for feature, ngram in sorted(features.items(), key=lambda item: item[1]):
        languages = np.flatnonzero(weights[feature])
        model += bytes([len(ngram), *ngram, len(languages)])
        for language in languages:
            model += bytes([language, weights[feature, language]])
    output.write_bytes(model)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
