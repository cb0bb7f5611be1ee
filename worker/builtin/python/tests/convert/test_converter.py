"""CTranslate2's own converter, against Transformers. "make test-convert" runs these."""

import io
import json
import random
import subprocess
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

from tarry_engine import convert, decode, family
from tarry_engine.protocol import Item, Pair

ROOT = Path(__file__).parents[5]
WORDS = "the house is small and a dog sleeps by river where we walk home today".split()  # noqa: SIM905
TEXTS = ["the house is small", "we walk home", "a dog sleeps by the river today", "where is home"]
SIZES = {"d_model": 32, "max_position_embeddings": 128, "init_std": 0.5, "scale_embedding": True}
SIZES |= {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in (("layers", 2), ("attention_heads", 4), ("ffn_dim", 64))
}


def train_pieces(path, kind):
    chance, proto = random.Random(1), io.BytesIO()
    lines = [" ".join(chance.choices(WORDS, k=8)) for _ in range(200)]
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=proto, vocab_size=38, model_type=kind
    )
    path.write_bytes(proto.getvalue())
    pieces = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    return pieces.id_to_piece(list(range(3, 38)))


def write_vocabulary(path, tokens):
    path.write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
    return str(path)


def marian(folder):
    pieces = train_pieces(spm := folder / "source.spm", "unigram")
    tokens = ["</s>", "<unk>", *pieces, ">>de<<", ">>fr<<", "<pad>"]
    vocabulary, pad = write_vocabulary(folder / "vocab.json", tokens), len(tokens) - 1
    tokenizer = transformers.MarianTokenizer(str(spm), str(spm), vocabulary, source_lang="en")
    ids = {"pad_token_id": pad, "decoder_start_token_id": pad, "eos_token_id": 0}
    config = transformers.MarianConfig(vocab_size=len(tokens), **ids, **SIZES)
    model = transformers.MarianMTModel(config)
    model.get_input_embeddings().weight.data[pad] = 0  # As in every published one.
    return model, tokenizer, ("en", "fr"), ">>fr<<", {"suppress_tokens": [pad]}


def m2m100(folder):
    pieces = train_pieces(spm := folder / "sentencepiece.bpe.model", "bpe")
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *pieces]
    vocabulary = write_vocabulary(folder / "vocab.json", tokens)
    tokenizer = transformers.M2M100Tokenizer(vocabulary, str(spm), src_lang="es")
    config = transformers.M2M100Config(vocab_size=len(tokens) + 108, **SIZES)
    model = transformers.M2M100ForConditionalGeneration(config)
    return model, tokenizer, ("es", "de"), "", {"forced_bos_token_id": tokenizer.get_lang_id("de")}


def nllb(folder):
    train_pieces(folder / "sentencepiece.bpe.model", "bpe")
    tokenizer = transformers.NllbTokenizer.from_pretrained(folder, src_lang="spa_Latn")
    tokenizer.add_tokens(FAIRSEQ_LANGUAGE_CODES, special_tokens=True)  # As in every published one.
    tokenizer.src_lang = "spa_Latn"
    config = transformers.M2M100Config(vocab_size=len(tokenizer), **SIZES)
    model = transformers.M2M100ForConditionalGeneration(config)
    forced = {"forced_bos_token_id": tokenizer.convert_tokens_to_ids("deu_Latn")}
    return model, tokenizer, ("spa-Latn", "deu-Latn"), "", forced


@pytest.mark.parametrize("build", [marian, m2m100, nllb])
def test_a_tiny_random_model_says_what_transformers_does(build, tmp_path, prepared, monkeypatch):
    torch.manual_seed(1)
    model, tokenizer, pair, before, options = build(tmp_path)
    # Left alone, it would mostly say the names of languages.
    silent = [i for i in range(model.config.vocab_size) if i >= 37 and build is not marian]
    model.lm_head.weight.data[silent] *= 0.1
    model.eval().save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setattr(convert, "QUANTIZATION", "float32")  # Rounding would change random choices.
    loaded = prepared(tmp_path, "float32")

    results = {}
    items = [Item(Pair(*pair), text) for text in TEXTS]
    decode.Run(loaded, (), results.__setitem__).translate(items)
    for i, item in enumerate(items):
        source = loaded.codec.encode(item, loaded.manifest.prompt(item.pair))
        inputs = tokenizer(before + item.text, return_tensors="pt")
        assert source.tokens == tokenizer.convert_ids_to_tokens(inputs.input_ids[0].tolist())

        length = len(source.prefix) + decode.output_cap(source.text_tokens)
        # CTranslate2 writes at least one token.
        bounds = {"min_new_tokens": len(source.prefix) + 1, "max_new_tokens": length}
        [ids] = model.generate(**inputs, **bounds, forced_eos_token_id=None, **options)
        want = tokenizer.decode(ids[1 + len(source.prefix) :], skip_special_tokens=True)
        assert results[i].text.split() == want.split()
    assert len({result.text for result in results.values()}) > 1


def test_flan_t5_matches_transformers_with_and_without_the_second_environment(tmp_path):
    name, folder = "google/flan-t5-small", tmp_path / "flan"
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model.save_pretrained(folder, max_shard_size="100MB")  # Only the converter reads shards.
    tokenizer.save_pretrained(folder)
    (folder / family.T5).write_bytes(
        Path(transformers.utils.cached_file(name, family.T5)).read_bytes()
    )

    text = "The house is wonderful."
    [ids] = model.generate(**tokenizer(f"translate English to German: {text}", return_tensors="pt"))
    want = tokenizer.decode(ids, skip_special_tokens=True)
    # In int8 arithmetic this model often chooses other words than Transformers does in float32.
    command = ["go", "run", "./cmd/tarry", "translate", "--to=de", "--compute-type=float32"]
    command.append(f"--cache-dir={tmp_path / 'cache'}")
    for checkpoint, needs_converter in ((name, False), (folder, True)):
        done = subprocess.run(
            [*command, f"--model={checkpoint}"],
            cwd=ROOT,
            input=text,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.stdout == want, done.stderr
        assert ("takes 6 GB" in done.stderr) == needs_converter
