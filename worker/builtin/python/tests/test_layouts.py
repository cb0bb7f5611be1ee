"""Models that need no conversion, all made from t5-small's weights."""

import json
import shutil
import zipfile

import pytest

from tarry_engine import decode, tokenizer
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.manifest import Prompt
from tarry_engine.protocol import Item, Pair

# With no prompt of Tarry's, the text has to carry T5's.
ASKED = "translate English to German: The house is wonderful."


@pytest.fixture
def ready(real_folder, tmp_path):
    def ready(name, tokenizer_file, *tokens, **config):
        folder = tmp_path / name
        shutil.copytree(real_folder, folder, ignore=shutil.ignore_patterns("tarry.json"))
        (folder / "spiece.model").rename(folder / tokenizer_file)
        vocabulary = json.loads((folder / "shared_vocabulary.json").read_bytes())
        vocabulary[len(vocabulary) - len(tokens) :] = tokens
        (folder / "shared_vocabulary.json").write_text(json.dumps(vocabulary))
        config = json.loads((folder / "config.json").read_bytes()) | config
        (folder / "config.json").write_text(json.dumps(config))
        return folder

    return ready


@pytest.fixture
def argos(ready, tmp_path):
    weights = ready("package/model", "../sentencepiece.model", add_source_eos=True)
    (weights.parent / "metadata.json").write_text('{"from_code": "en", "to_code": "pb"}')
    return weights.parent, tmp_path / "en_pb.argosmodel"


def test_a_converted_t5_is_used_where_it_is(ready, prepared, translate_texts):
    loaded = prepared(folder := ready("t5", "spiece.model"))
    assert loaded.manifest.weights == str(folder)
    assert translate_texts(loaded, ("en", "fr"), ["The house is small."]) == [
        "La maison est petite."
    ]


@pytest.mark.parametrize("name", ["opus-mt-en-de", "opus-mt-tc-big-en-de-ct2-int8", "en-de"])
def test_opus_mt_is_named_for_its_languages(ready, prepared, translate_texts, name):
    loaded = prepared(ready(name, "source.spm", add_source_eos=True))
    assert (list(loaded.manifest.prompts), loaded.manifest.after) == ([Pair("en", "de")], [])
    assert translate_texts(loaded, ("en", "de"), [ASKED]) == ["Das Haus ist wunderbar."]


def test_opus_mt_with_several_targets_is_told_which(ready, prepared):
    folder = ready("mine", "source.spm", ">>fr<<", ">>pt_BR<<")
    with pytest.raises(UnsupportedModelError, match="does not name its languages"):
        prepared(folder)
    (folder / "tokenizer_config.json").write_text('{"source_lang": "en", "target_lang": "ROMANCE"}')
    assert prepared(folder).manifest.prompts == {
        Pair("en", "fr"): Prompt([">>fr<<"]),
        Pair("en", "pt-BR"): Prompt([">>pt_BR<<"]),
    }


def test_a_multilingual_model_has_the_languages_of_its_vocabulary(ready, prepared):
    manifest = prepared(ready("m", "sentencepiece.bpe.model", "__de__", "fra_Latn")).manifest
    assert manifest.prompt(Pair("de", "fra-Latn")) == Prompt(["__de__"], ["fra_Latn"])


def test_a_converted_model_without_its_tokenizer_says_so(ready, prepared):
    with pytest.raises(UnsupportedModelError, match="copy the checkpoint's tokenizer"):
        prepared(ready("bare", "other"))


def test_an_argos_package_works_zipped_or_installed(argos, prepared, translate_texts):
    folder, package = argos
    with zipfile.ZipFile(package, "w") as archive:
        for file in folder.rglob("*"):
            archive.write(file, file.relative_to(folder.parent))
    for path in (folder, package):
        texts = translate_texts(prepared(path), ("en", "pt-BR"), [ASKED])
        assert texts == ["Das Haus ist wunderbar."]

    package.write_bytes(package.read_bytes()[:1000])
    with pytest.raises(UnsupportedModelError, match="no whole Argos package"):
        prepared(package)


@pytest.mark.parametrize("beam", [1, 2])
def test_a_target_prefix_is_forced_and_not_shown(argos, prepared, translate_texts, beam):
    folder, _ = argos
    metadata = {"from_code": "en", "to_code": "de", "target_prefix": "▁Das"}
    (folder / "metadata.json").write_text(json.dumps(metadata))
    for count in (1, 2):
        texts = translate_texts(prepared(folder), ("en", "de"), [ASKED] * count, beam)
        assert texts == ["Haus ist wunderbar."] * count


@pytest.mark.parametrize("beam", [1, 2])
def test_argos_copies_from_the_source_what_it_cannot_write(argos, prepared, beam):
    # T5 has no token for the Ä of Ärzte.
    texts = ["translate English to German: Doctors are here.", ASKED]
    results = {}
    run = decode.Run(prepared(argos[0]), (), results.__setitem__)
    run.translate([Item(Pair("en", "pt-BR"), text) for text in texts], beam)

    copied = results[0].text.partition("rzte")[0].strip()
    assert copied
    assert copied in texts[0]
    assert (results[0].warnings, results[1].warnings) == ((decode.COPIED,), ())


def test_moses_and_bpe_split_and_join(tmp_path):
    (path := tmp_path / "bpe.model").write_text("#version: 0.2\nh i</w>\n")
    moses = tokenizer.load(path, [Pair("en", "en")])
    tokens = moses.encode("hi, it & hi.")
    assert tokens[:4] == ["hi", ",", "i@@", "t"]
    assert moses.decode(tokens) == "hi, it & hi."
