import io
import json
import pydoc_data.topics

import pytest
from huggingface_hub import hf_hub_download
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from tarry_engine import family, tokenizer
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files

LINES = pydoc_data.topics.topics["types"].splitlines()


@pytest.fixture
def original(t5_small, tmp_path):
    """Train a BPE model, and write it as NLLB's tokenizer.json is laid out."""
    proto = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(LINES),
        model_writer=proto,
        model_type="bpe",
        vocab_size=500,
        num_threads=1,
        minloglevel=2,
    )
    processor = SentencePieceProcessor(model_proto=proto.getvalue())
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    languages = ["deu_Latn", "eng_Latn"]
    pieces = [*special, *processor.id_to_piece(list(range(3, 500))), *languages]
    # T5 has SentencePiece's default table of characters too.
    t5 = Files(t5_small)
    hf_hub_download("google-t5/t5-small", "tokenizer.json", revision=t5_small.name)
    fields = {
        "added_tokens": [{"content": token} for token in special + languages],
        "normalizer": {
            "type": "Sequence",
            "normalizers": [t5.json("tokenizer.json")["normalizer"]],
        },
        "model": {
            "type": "BPE",
            "unk_token": "<unk>",
            "vocab": {p: i for i, p in enumerate(pieces)},
        },
    }
    (tmp_path / "tokenizer.json").write_text(json.dumps(fields))
    (tmp_path / "shared_vocabulary.json").write_text(json.dumps(pieces))
    (tmp_path / "config.json").write_text("{}")
    return processor


def test_it_splits_text_as_the_original_does(original, tmp_path):
    pieces = tokenizer.load(tmp_path / "tokenizer.json", [])
    for line in [*LINES, "the  ﬁle 请 eng_Latn </s>"]:
        assert pieces.encode(line) == original.id_to_piece(original.encode(line))
    assert pieces.decode(pieces.encode("a ﬁle object")) == "a file object"


@pytest.mark.usefixtures("original")
def test_nllb_needs_no_other_tokenizer(tmp_path):
    manifest = family.describe(Files(tmp_path), "nllb")
    assert manifest.tokenizer == "tokenizer.json"
    assert manifest.languages == {"deu-Latn": "deu_Latn", "eng-Latn": "eng_Latn"}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"added_tokens": [{"content": "deu_Latn"}]}, "tokenizer.json is damaged"),
        ({"added_tokens": [{"content": "<pad>"}]}, "put its files in a folder"),
    ],
)
def test_a_damaged_one_and_another_familys_are_refused(tmp_path, fields, message):
    (tmp_path / "tokenizer.json").write_text(json.dumps(fields))
    with pytest.raises(UnsupportedModelError, match=message):
        family.describe(Files(tmp_path), "model")
