"""Bergamot's own engine, which is the peer on its models."""

import importlib
import json
import sys
import sysconfig
from pathlib import Path

from timing import serve

# The package's __init__ goes to the network, so only its extension module is imported.
sys.path.append(str(Path(sysconfig.get_path("platlib")) / "bergamot"))
bergamot = importlib.import_module("_bergamot")


class Bergamot:
    """A model with its shortlist, greedy, with no cache or scores. Only HTML takes alignments."""

    def __init__(
        self, folder: str, workers: int, mini_batch_words: int, precision: str, html: bool = False
    ) -> None:
        def find(pattern: str) -> str:
            return str(next(Path(folder).glob(pattern)))

        config = {
            "models": [find("model.*.bin")],
            "vocabs": [find("vocab.*.spm")] * 2,
            "shortlist": [find("lex.*.bin"), False],
            "beam-size": 1,
            "skip-cost": True,
            "ssplit-mode": "sentence",
            "max-length-break": 128,
            "max-length-factor": 2.0,
            "workspace": 128,
            "mini-batch-words": mini_batch_words,
            "gemm-precision": precision,
        }
        if html:
            config |= {"alignment": "soft", "ssplit-mode": "paragraph"}
        self._html = html
        self._service = bergamot.Service(bergamot.ServiceConfig(numWorkers=workers, cacheSize=0))
        self._model = self._service.modelFromConfig(json.dumps(config))
        self._options = bergamot.ResponseOptions(
            qualityScores=False, sentenceMappings=False, HTML=html, alignment=html
        )
        # A worker loads the model when it gets its first batch.
        self.translate(["This warms it up."] * (mini_batch_words // 4) * workers)

    def translate(self, texts: list[str]) -> list[str]:
        """Translate the sentences as one request, so that Bergamot sorts them all by length."""
        if self._html:  # It would not keep the line breaks.
            pages = bergamot.VectorString(texts)
            responses = self._service.translate(self._model, pages, self._options)
            return [str(response.target.text) for response in responses]
        document = bergamot.VectorString(["\n".join(texts)])
        [response] = self._service.translate(self._model, document, self._options)
        return str(response.target.text).split("\n")


if __name__ == "__main__":
    serve(Bergamot)
