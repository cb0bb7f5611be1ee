"""Decodes one batch, and answers each sentence as soon as it is finished."""

import weakref
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import ctranslate2

from tarry_engine.codec import END, UNKNOWN, Source
from tarry_engine.model import Model
from tarry_engine.process import keep_thread_state
from tarry_engine.protocol import Item, Notice, Result

CANCELLED = Result(error="cancelled")

CUT_SHORT = Notice("cut_short", "the translation ran far longer than its source, and was cut short")
UNKNOWN_TOKEN = Notice(
    "missing_characters", "the model's vocabulary lacks some characters, which are left out"
)
COPIED = Notice("untranslated", "the model could not write a word, which is copied from the source")

# A beam search cannot be paused or stopped, so it takes a batch in parts of this many
# hypotheses. That is about the work of a greedy batch.
_BEAM_HYPOTHESES = 32


@dataclass(slots=True)
class _Sentence:
    position: int  # In the batch as Tarry sent it.
    source: Source
    cap: int
    output: list[str] = field(default_factory=list)


def output_cap(source_tokens: int) -> int:
    """Return how many tokens a translation may have.

    A model that repeats itself holds its slot until this cap. No German or French reference
    in the NTREX test set exceeds three times its source's tokens by more than 8.
    """
    return 3 * source_tokens + 16


@dataclass(frozen=True)
class Run:
    """One batch on one model.

    answer is called once for each item's position, perhaps from another thread. Positions
    may be added to cancelled meanwhile. The batch pauses while yield_to_urgent blocks.
    """

    model: Model
    cancelled: Container[int]
    answer: Callable[[int, Result], None]
    yield_to_urgent: Callable[[], None] = lambda: None

    def translate(self, items: Sequence[Item], beam: int = 1) -> None:
        """Answer every item."""
        sentences = []
        for position, item in enumerate(items):
            match CANCELLED if position in self.cancelled else self._admit(item):
                case Result() as result:
                    self.answer(position, result)
                case Source() as source:
                    limit = self.model.manifest.max_tokens - len(source.prefix)
                    cap = min(output_cap(source.text_tokens), limit)
                    sentences.append(_Sentence(position, source, cap))
        if beam > 1:
            self._search(sentences, beam)
        elif sentences:
            self._greedy(sentences)

    def _admit(self, item: Item) -> Source | Result:
        """Return the model's input for an item, or its answer if it is not to be decoded."""
        manifest = self.model.manifest
        if (prompt := manifest.prompt(item.pair)) is None:
            return Result(error=f"the model does not translate {'-'.join(item.pair)}")
        source = self.model.codec.encode(item, prompt)
        if source.text_tokens == 0:
            # Given nothing, a model makes a sentence up.
            return Result(text=item.text)
        if len(source.tokens) > manifest.max_tokens:
            return Result(
                error=f"the sentence takes {len(source.tokens)} tokens and the model's limit is "
                f"{manifest.max_tokens}: split it into shorter sentences"
            )
        return source

    def _greedy(self, sentences: list[_Sentence]) -> None:
        permanent = self.model.permanent
        yield_to_urgent = self.yield_to_urgent
        cancelled = self.cancelled
        to_copy: list[_Sentence] = []

        def on_token(step: ctranslate2.GenerationStepResult) -> bool:
            # This holds the GIL for every token of every replica, so it does little until a
            # sentence ends. CTranslate2 sorts the batch, but batch_id is the index as given.
            if permanent:
                keep_thread_state()
            yield_to_urgent()
            sentence = sentences[step.batch_id]
            if sentence.position in cancelled:
                self.answer(sentence.position, CANCELLED)
                return True
            if step.step >= len(sentence.source.prefix):
                sentence.output.append(step.token)
            if step.is_last or len(sentence.output) == sentence.cap:
                if self._needs_copy(sentence):
                    to_copy.append(sentence)  # That takes a replica, and this call holds one.
                else:
                    self._finish(sentence)
                return True
            return False

        # A replica's thread lets go of the callback only after the call has returned. Holding
        # the last reference to an evicted model, it would join itself and abort the process.
        self._run(sentences, beam_size=1, callback=weakref.proxy(on_token))
        for sentence in to_copy:
            self._finish(sentence)

    def _search(self, sentences: list[_Sentence], beam: int) -> None:
        sentences.sort(key=lambda sentence: sentence.source.text_tokens)
        size = max(_BEAM_HYPOTHESES // beam, 1)
        for start in range(0, len(sentences), size):
            self.yield_to_urgent()
            part = []
            for sentence in sentences[start : start + size]:
                if sentence.position in self.cancelled:
                    self.answer(sentence.position, CANCELLED)
                else:
                    part.append(sentence)
            results = self._run(part, beam_size=beam, return_end_token=True) if part else []
            for sentence, result in zip(part, results, strict=True):
                sentence.output = result.hypotheses[0][len(sentence.source.prefix) :]
                self._finish(sentence)

    def _run(self, sentences: list[_Sentence], **options: object) -> list[Any]:
        prefixes = [sentence.source.prefix for sentence in sentences]
        results: list[Any] = self.model.translator.translate_batch(
            [sentence.source.tokens for sentence in sentences],
            target_prefix=prefixes if any(prefixes) else None,
            max_input_length=0,  # Otherwise it cuts long input silently.
            max_decoding_length=max(len(s.source.prefix) + s.cap for s in sentences),
            **options,
        )
        return results

    def _needs_copy(self, sentence: _Sentence) -> bool:
        return UNKNOWN in sentence.output and self.model.manifest.is_argos

    def _copy_unknowns(self, sentence: _Sentence) -> list[str]:
        """Replace each unknown token with the source's token that it attends to, as Argos does.

        The output is forced through the model again, since attention would slow every batch.
        """
        source = sentence.source
        forced = [*source.prefix, *(token for token in sentence.output if token != END)]
        (result,) = self.model.translator.translate_batch(
            [source.tokens],
            target_prefix=[forced],
            beam_size=1,
            max_input_length=0,
            max_decoding_length=len(forced) + 1,
            return_attention=True,
        )
        output = list(sentence.output)
        own = range(source.text_tokens)  # No prompt comes before them in an Argos model.
        for i, weights in enumerate(result.attention[0][len(source.prefix) : len(forced)]):
            if output[i] == UNKNOWN:
                output[i] = source.tokens[max(own, key=weights.__getitem__)]
        return output

    def _finish(self, sentence: _Sentence) -> None:
        output = self._copy_unknowns(sentence) if self._needs_copy(sentence) else sentence.output
        target = self.model.codec.decode(sentence.source, output)
        warnings = []
        if output != sentence.output:
            warnings.append(COPIED)
        if not target.complete:
            warnings.append(CUT_SHORT)
        if sentence.source.has_unknown or target.has_unknown:
            warnings.append(UNKNOWN_TOKEN)
        self.answer(sentence.position, Result(text=target.text, warnings=tuple(warnings)))
