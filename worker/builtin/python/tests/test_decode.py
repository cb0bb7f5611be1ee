import re
import weakref
from dataclasses import replace

import pytest

from tarry_engine import decode, device, letters, model
from tarry_engine.manifest import Prompt
from tarry_engine.protocol import Item, Pair, Result

CPU = device.choose("cpu", "int8", slots=1)
DE = Pair("en", "de")
LONG = "The committee met on Tuesday to discuss the budget, and agreed to vote on it next week."


def translate(loaded, items, cancelled=frozenset()):
    """Return (position, result) for each answer, in the order given."""
    answers = []
    decode.Run(loaded, cancelled, lambda *answer: answers.append(answer)).translate(items)
    assert sorted(position for position, _ in answers) == list(range(len(items)))
    return answers


def translate_one(loaded, text):
    [(_, result)] = translate(loaded, [Item(DE, text)])
    return result


def test_one_batch_may_mix_german_french_and_romanian(real_model):
    items = [Item(Pair("en", target), "The house is wonderful.") for target in ("de", "fr", "ro")]
    results = dict(translate(real_model, items))
    assert results[0] == Result("Das Haus ist wunderbar.")
    assert results[1] == Result("La maison est merveilleuse.")
    assert results[2] == Result("Casa este minunată.")


def test_answers_come_as_sentences_finish_and_keep_their_positions(real_model):
    items = [Item(DE, "Thank you."), Item(DE, ""), Item(DE, LONG), Item(DE, "The house is small.")]
    answers = translate(real_model, items)
    assert [position for position, _ in answers] == [1, 0, 3, 2]
    assert "Haus" in dict(answers)[3].text
    assert "Dienstag" in dict(answers)[2].text


def test_an_item_cancelled_while_it_runs_stops_and_is_answered_once(real_model):
    cancelled, answers = set(), []

    def answer(position, result):
        answers.append((position, result))
        cancelled.add(0)

    items = [Item(DE, LONG), Item(DE, "Thank you."), Item(DE, LONG)]
    decode.Run(real_model, cancelled, answer).translate(items)
    assert [position for position, _ in answers] == [1, 0, 2]
    assert dict(answers)[0] == decode.CANCELLED
    assert "Dienstag" in dict(answers)[2].text


def test_the_callback_that_ctranslate2_keeps_does_not_keep_the_model(real_model):
    kept = []

    class Translator:
        def translate_batch(self, tokens, **options):
            kept.append(options["callback"])
            return real_model.translator.translate_batch(tokens, **options)

    loaded = replace(real_model, translator=Translator())
    translator = weakref.ref(loaded.translator)
    assert translate_one(loaded, "The house is small.") == Result("Das Haus ist klein.")
    del loaded
    assert (len(kept), translator()) == (1, None)


def test_items_cancelled_beforehand_never_reach_the_model(real_model):
    no_translator = replace(real_model, translator=None)
    assert translate(no_translator, [Item(DE, LONG)], cancelled={0}) == [(0, decode.CANCELLED)]


@pytest.mark.parametrize("text", ["", " \n", "\u200b"])
def test_text_with_no_tokens_comes_back_as_it_is(real_model, text):
    assert translate_one(real_model, text) == Result(text)


def test_an_unknown_pair_fails_only_its_item(real_model):
    results = dict(translate(real_model, [Item(Pair("en", "es"), "Hi."), Item(DE, "Thank you.")]))
    assert results[0].error == "the model does not translate en-es"
    assert results[1].text


def test_input_may_reach_the_limit_but_not_pass_it(looping_model_folder):
    looping_model = model.load(looping_model_folder, CPU, permanent=False)
    pair = Pair("en", "xx")
    room = 512 - len(
        looping_model.codec.encode(Item(pair, ""), looping_model.manifest.prompt(pair)).tokens
    )
    results = dict(
        translate(looping_model, [Item(pair, "the " * room), Item(pair, "the " * (room + 1))])
    )
    assert not results[0].error
    assert "takes 513 tokens and the model's limit is 512" in results[1].error


def test_a_looping_sentence_stops_at_its_own_cap_with_a_warning(looping_model_folder):
    looping_model = model.load(looping_model_folder, CPU, permanent=False)
    items = [Item(Pair("en", "xx"), "the " * tokens) for tokens in (1, 100)]
    results = dict(translate(looping_model, items))
    assert results[0] == Result(" ".join(["die"] * 19), warnings=(decode.CUT_SHORT,))
    assert results[1] == Result(" ".join(["die"] * 316), warnings=(decode.CUT_SHORT,))


def test_characters_outside_the_vocabulary_are_left_out_with_a_warning(real_model):
    result = translate_one(real_model, "Is it 5 < 6?")
    assert result == Result("Ist es 5 6?", warnings=(decode.UNKNOWN_TOKEN,))


def test_special_tokens_are_never_shown(real_model):
    source = real_model.codec.encode(Item(DE, "The"), Prompt())
    target = real_model.codec.decode(source, ["▁die", "▁", "<spare_32000>", "▁", "<pad>", "</s>"])
    assert (target.text, target.complete, target.has_unknown) == ("die", True, True)


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("de", "Ärzte Österreich Öl Ältere Öffnung Äpfel Äste Ästhetik Örtlich Änderung Östlich"),
        ("fr", "À Ça Être cœur œuf œil naïf Noël aiguë Âge"),
        ("ro", "Și Țara Șeful Țările Ștefan Ținta"),
    ],
)
def test_letters_that_t5_cannot_write_are_filled_in(language, words):
    assert letters.fill(re.sub("[ÄÖÀÇÊÂœïëȘȚ]", "⁇", words), language) == words


def test_capitals_are_translated_and_placeholders_kept(real_model):
    assert translate_one(real_model, "THE HOUSE IS IN X1.") == Result(
        "DAS HAUS BEFINDET SICH IN X1."
    )


def test_a_decomposed_letter_reads_as_the_composed_one(real_model):
    assert translate_one(real_model, "A cafe\u0301.") == translate_one(real_model, "A café.")


def test_a_beam_search_answers_every_item_and_obeys_cancels(real_model):
    answers, cancelled = {}, set()

    def answer(position, result):
        answers[position] = result
        cancelled.add(0)

    items = [Item(DE, LONG), *[Item(DE, "The house is wonderful.")] * 8]
    decode.Run(real_model, cancelled, answer).translate(items, beam=4)
    assert answers == {0: decode.CANCELLED} | dict.fromkeys(
        range(1, 9), Result("Das Haus ist wunderbar.")
    )
