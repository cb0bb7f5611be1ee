"""CTranslate2 used directly: the baseline that Tarry is measured against.

Run as a program, it answers each line of JSON on standard input with another.
"""

import json
import sys
import time
from functools import cache
from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor


class Direct:
    """English to German with a converted t5-small, greedy and int8 as in Tarry."""

    def __init__(self, folder: str, replicas: int, threads: int) -> None:
        self._pieces = SentencePieceProcessor(model_file=str(Path(folder) / "spiece.model"))
        self._translator = ctranslate2.Translator(
            folder, compute_type="int8", inter_threads=replicas, intra_threads=threads
        )
        self.translate(["This warms it up."] * replicas, 1)

    def translate(self, texts: list[str], batch: int, unit: str = "examples") -> list[str]:
        """Translate texts, which CTranslate2 sorts by length and cuts into batches."""
        prompts = [f"translate English to German: {text}" for text in texts]
        tokens = [[*self._pieces.encode(prompt, out_type=str), "</s>"] for prompt in prompts]
        results = self._translator.translate_batch(
            tokens, max_batch_size=batch, batch_type=unit, beam_size=1
        )
        return [self._pieces.decode(result.hypotheses[0]) for result in results]


def main(folder: str) -> None:
    """Time each request, leaving out the loading of the model."""
    load = cache(Direct)
    for line in sys.stdin.buffer:
        request = json.loads(line)
        direct = load(folder, request["Replicas"], request["Threads"])
        start = time.perf_counter()
        texts = direct.translate(request["Texts"], request["Batch"], request["Unit"])
        print(json.dumps({"Seconds": time.perf_counter() - start, "Texts": texts}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
