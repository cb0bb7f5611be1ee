"""Times a peer's engine, for each line of JSON on standard input."""

import json
import sys
import time
from collections.abc import Callable
from typing import Protocol


class Engine(Protocol):
    """A model, loaded with some settings."""

    def translate(self, texts: list[str]) -> list[str]:
        """Translate the sentences, in their order."""


def serve(load: Callable[..., Engine]) -> None:
    """Answer each list of sentences with their translations and the time that they took.

    The program's arguments are the model's folder, and the engine's settings as JSON.
    """
    engine = load(sys.argv[1], **json.loads(sys.argv[2]))
    for line in sys.stdin.buffer:
        sentences = json.loads(line)
        start = time.perf_counter()
        texts = engine.translate(sentences)
        seconds = time.perf_counter() - start
        print(json.dumps({"Seconds": seconds, "Texts": texts}), flush=True)
