"""CTranslate2 used directly, which is the peer on t5-small."""

from pathlib import Path

import ctranslate2
from sentencepiece import SentencePieceProcessor

from timing import serve


class CTranslate2:
    """English to German with a converted t5-small, greedy and in int8."""

    def __init__(
        self, folder: str, inter_threads: int, intra_threads: int, batch: int, unit: str
    ) -> None:
        self._batch, self._unit = batch, unit
        self._pieces = SentencePieceProcessor(model_file=str(Path(folder) / "spiece.model"))
        self._translator = ctranslate2.Translator(
            folder, compute_type="int8", inter_threads=inter_threads, intra_threads=intra_threads
        )
        self.translate(["This warms it up."] * min(batch, 64) * inter_threads)

    def translate(self, texts: list[str]) -> list[str]:
        """Translate the sentences, which CTranslate2 sorts by length and cuts into batches."""
        prompts = [f"translate English to German: {text}" for text in texts]
        tokens = [[*self._pieces.encode(prompt, out_type=str), "</s>"] for prompt in prompts]
        results = self._translator.translate_batch(
            tokens, max_batch_size=self._batch, batch_type=self._unit, beam_size=1
        )
        return [self._pieces.decode(result.hypotheses[0]) for result in results]


if __name__ == "__main__":
    serve(CTranslate2)
