"""Greedy decoding of one batch, with each sentence answered at its own last token."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field

import ctranslate2

from tarry_engine.family import Family, Source
from tarry_engine.model import Model
from tarry_engine.process import keep_thread_state
from tarry_engine.protocol import Item, Result

CANCELLED = Result(error="cancelled")

CUT_SHORT = "the translation ran far longer than its source, and was cut short"
TOO_SHORT = "the translation is much shorter than its source, so part may be missing"
UNKNOWN_TOKEN = "the model's vocabulary lacks some characters, which are lost or shown as ⁇"

# Below this many tokens, a good translation is too often much shorter than its source.
_MIN_TOKENS_TO_COMPARE = 32


@dataclass(slots=True)
class _Sentence:
    position: int  # In the batch as Tarry sent it.
    source: Source
    cap: int
    output: list[int] = field(default_factory=list)


def output_cap(source_tokens: int) -> int:
    """Return how many tokens a translation may have.

    A model that repeats itself holds its slot until this cap. No German or French reference
    in the NTREX test set exceeds three times its source's tokens by more than 8.
    """
    return 3 * source_tokens + 16


def translate(
    model: Model,
    items: Sequence[Item],
    cancelled: Container[int],
    answer: Callable[[int, Result], None],
    give_way: Callable[[], None] = lambda: None,
) -> None:
    """Call answer once for each item's position, as it finishes, perhaps from another thread.

    Positions may be added to cancelled meanwhile, and stop at their next token. The batch
    stands still for as long as give_way blocks, which is called at every token.
    """
    sentences = []
    for position, item in enumerate(items):
        match CANCELLED if position in cancelled else _admit(model.family, item):
            case Result() as result:
                answer(position, result)
            case Source() as source:
                sentences.append(_Sentence(position, source, output_cap(source.text_tokens)))
    if not sentences:
        return

    def on_token(step: ctranslate2.GenerationStepResult) -> bool:
        # This holds the GIL for every token of every replica, so it does little until a
        # sentence ends. CTranslate2 sorts the batch, but batch_id is the index as given.
        keep_thread_state()
        give_way()
        sentence = sentences[step.batch_id]
        if sentence.position in cancelled:
            answer(sentence.position, CANCELLED)
            return True
        sentence.output.append(step.token_id)
        if step.is_last or len(sentence.output) == sentence.cap:
            answer(sentence.position, _finish(model.family, sentence))
            return True
        return False

    model.translator.translate_batch(
        [sentence.source.tokens for sentence in sentences],
        beam_size=1,
        max_input_length=0,  # Otherwise it cuts long input without a word.
        max_decoding_length=max(sentence.cap for sentence in sentences),
        callback=on_token,
    )


def _admit(family: Family, item: Item) -> Source | Result:
    """Return the model's input for an item, or its answer if it is not to be decoded."""
    if item.pair not in family.pairs:
        return Result(error=f"the model does not translate {item.pair.source}-{item.pair.target}")
    source = family.encode(item)
    if source.text_tokens == 0:
        # Given nothing, a model makes a sentence up.
        return Result(text=item.text)
    if len(source.tokens) > family.max_input_tokens:
        return Result(
            error=f"the sentence takes {len(source.tokens)} tokens and the model's limit is "
            f"{family.max_input_tokens}: split it into shorter sentences"
        )
    return source


def _finish(family: Family, sentence: _Sentence) -> Result:
    source, output = sentence.source, sentence.output
    target = family.decode(output)
    warnings = []
    if not target.complete:
        warnings.append(CUT_SHORT)
    if source.text_tokens >= _MIN_TOKENS_TO_COMPARE and len(output) < source.text_tokens * 2 / 3:
        warnings.append(TOO_SHORT)
    if source.has_unknown or target.has_unknown:
        warnings.append(UNKNOWN_TOKEN)
    return Result(text=target.text, warnings=tuple(warnings))
