import errno
import json
import os
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from tarry_engine import cli, prepare
from tarry_engine.errors import DiskFullError, UnsupportedModelError
from tarry_engine.manifest import Manifest
from tarry_engine.protocol import Pair


def test_the_manifest_has_the_pairs_that_the_checkpoint_names(t5_small, real_folder):
    manifest = Manifest.read(real_folder)
    assert (manifest.name, manifest.revision, manifest.max_tokens) == (str(t5_small), "test", 512)
    assert list(manifest.prompts) == [Pair("en", "de"), Pair("en", "fr"), Pair("en", "ro")]


def test_the_alphabet_has_what_comes_through_the_tokenizer(real_folder):
    alphabet = set(Manifest.read(real_folder).alphabet)
    assert set("aZß€…ﬁ") <= alphabet
    assert not set("{<~řŁ東²™") & alphabet


def test_weights_shrink_to_one_byte_each(t5_small, real_folder):
    before = (t5_small / "model.safetensors").stat().st_size
    assert (real_folder / "model.bin").stat().st_size == pytest.approx(before / 4, rel=0.02)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model_type": "bert"}, "is 'bert'"),
        ({"task_specific_params": None}, "names no language pair"),
        ({"task_specific_params": {"translation_en_to_de": {}}}, "with a prefix"),
        ({"feed_forward_proj": "gated-silu"}, "of the kind 'gated-silu'"),
        ({"num_layers": 2}, "lacks encoder.block.1"),
    ],
)
def test_an_unsupported_configuration_names_its_cause(looping_model, output, change, cause):
    config = looping_model / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(UnsupportedModelError, match=cause):
        prepare.from_path(str(looping_model), "test", output)


@pytest.mark.parametrize("name", ["config.json", "spiece.model", "model.safetensors"])
def test_a_damaged_or_missing_file_is_named(looping_model, output, name):
    (looping_model / name).write_bytes(b"version 1, a pointer left by a clone without large files")
    with pytest.raises(UnsupportedModelError, match=f"its {name} is"):
        prepare.from_path(str(looping_model), "test", output)

    (looping_model / name).unlink()
    with pytest.raises(UnsupportedModelError, match=f"it has no {name}"):
        prepare.from_path(str(looping_model), "test", output)


def test_weights_that_are_not_floats_are_refused(looping_model, output):
    path = looping_model / "model.safetensors"
    save_file({name: array.astype(np.int8) for name, array in load_file(path).items()}, path)
    with pytest.raises(UnsupportedModelError, match="its weights are I8"):
        prepare.from_path(str(looping_model), "test", output)


def test_a_full_disk_has_its_own_exit_status(looping_model, output, monkeypatch, capsys):
    def no_room(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(shutil, "copyfile", no_room)
    status = cli.main(
        ["prepare", f"--name={looping_model}", "--revision=test", f"--output={output}"]
    )
    assert status == DiskFullError.exit_status
    assert capsys.readouterr().err == os.strerror(errno.ENOSPC) + "\n"
