"""The codec, with t5-small's tokenizer under each family's name."""

import shutil

import pytest

from tarry_engine import punctuation
from tarry_engine.codec import Codec
from tarry_engine.manifest import Manifest, Prompt
from tarry_engine.protocol import Item, Pair


@pytest.fixture
def codec(t5_small, tmp_path):
    def codec(tokenizer, alphabet=""):
        shutil.copyfile(t5_small / "spiece.model", tmp_path / tokenizer)
        return Codec(tmp_path, Manifest(tokenizer, alphabet=alphabet))

    return codec


def encode(codec, text):
    return codec.encode(Item(Pair("en", "fr"), text), Prompt())


@pytest.mark.parametrize(
    ("text", "all_caps"),
    [
        ("请访问 X1 了解详情。", False),
        ("나는 TV를 봅니다.", False),
        ("NASAのロケット", False),
        ("שלום NASA", False),
        ("TV X1", False),
        ("STOP NOW", True),
        ("ПРИВЕТ", True),
    ],
)
def test_only_text_in_capitals_is_taken_for_it(codec, text, all_caps):
    assert encode(codec("source.spm"), text).all_caps == all_caps


@pytest.mark.parametrize(
    ("tokenizer", "source", "wanted"),
    [
        ("spiece.model", "heart", ("cœur", False)),
        ("spiece.model", "a < b", ("cur", True)),
        ("source.spm", "heart", ("cur", True)),
        ("sentencepiece.bpe.model", "heart", ("cur", True)),
    ],
)
def test_letters_are_guessed_only_for_t5_and_a_known_source(codec, tokenizer, source, wanted):
    made = codec(tokenizer)
    target = made.decode(encode(made, source), ["▁c", "<unk>", "ur", "</s>"])
    assert (target.text, target.has_unknown) == wanted


def test_punctuation_that_the_model_lacks_is_read_in_its_ascii_form(codec):
    made = codec("source.spm", alphabet="\"'.”")
    assert encode(made, "“I don’t”。").tokens == encode(made, "\"I don't”.").tokens


def test_the_offered_alphabet_has_the_marks_with_a_substitute():
    assert punctuation.widen("a.") == ".a。"
    assert punctuation.widen("") == ""  # It reads everything.
