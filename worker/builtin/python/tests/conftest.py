import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file

from tarry_engine import decode, device, model, prepare
from tarry_engine.protocol import Item, Pair


@pytest.fixture(scope="session")
def t5_small():
    """The real checkpoint, which the hub's client downloads once into its own cache."""
    revision = "df1b051c49625cf57a3d0d8d3863ed4d13564fe4"
    for name in ("config.json", "spiece.model", "model.safetensors"):
        path = hf_hub_download("google-t5/t5-small", name, revision=revision)
    return Path(path).parent


@pytest.fixture(scope="session")
def real_folder(t5_small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("t5-small")
    prepare.from_path(str(t5_small), "test", folder)
    return folder


@pytest.fixture(scope="session")
def real_model(real_folder):
    return model.load(real_folder, device.choose("cpu", "int8", slots=1))


@pytest.fixture
def looping_model(t5_small, tmp_path):
    """A tiny checkpoint, gated and untied, that says "die" for ever in a language xx."""
    folder = tmp_path / "looping_model"
    folder.mkdir()
    shutil.copyfile(t5_small / "spiece.model", folder / "spiece.model")
    config = {
        "model_type": "t5",
        "d_model": 8,
        "num_heads": 2,
        "num_layers": 1,
        "feed_forward_proj": "gated-gelu",
        "tie_word_embeddings": False,
        "task_specific_params": {"translation_en_to_xx": {"prefix": "say: "}},
    }
    (folder / "config.json").write_text(json.dumps(config))
    save_file(_looping_model_weights(width=8, heads=2, token=67), folder / "model.safetensors")
    return folder


def _looping_model_weights(width, heads, token):
    # Layers of zeros pass the embedding through, and only one row of the head answers to it.
    square, norm = np.zeros((width, width)), np.ones(width)
    layers = {"shared": np.ones((32128, width)), "lm_head": np.zeros((32128, width))}
    layers["lm_head"][token] = 1
    stacks = {
        "encoder": ["SelfAttention", "DenseReluDense"],
        "decoder": ["SelfAttention", "EncDecAttention", "DenseReluDense"],
    }
    for stack, kinds in stacks.items():
        block = f"{stack}.block.0.layer"
        layers[f"{stack}.final_layer_norm"] = norm
        layers[f"{block}.0.SelfAttention.relative_attention_bias"] = np.zeros((32, heads))
        for i, kind in enumerate(kinds):
            layers[f"{block}.{i}.layer_norm"] = norm
            for part in ("wi_0", "wi_1", "wo") if kind == "DenseReluDense" else "qkvo":
                layers[f"{block}.{i}.{kind}.{part}"] = square
    return {f"{name}.weight": array.astype(np.float32) for name, array in layers.items()}


@pytest.fixture
def output(tmp_path):
    folder = tmp_path / "output"
    folder.mkdir()
    return folder


@pytest.fixture
def looping_model_folder(looping_model, output):
    prepare.from_path(str(looping_model), "test", output)
    return output


@pytest.fixture
def prepared(tmp_path_factory):
    """Prepare a path, and return the model."""

    def prepared(path, compute_type="int8"):
        folder = tmp_path_factory.mktemp("prepared")
        prepare.from_path(str(path), "test", folder)
        return model.load(folder, device.choose("cpu", compute_type, slots=1), permanent=False)

    return prepared


@pytest.fixture
def translate_texts():
    def translate_texts(loaded, pair, texts, beam=1):
        results = {}
        items = [Item(Pair(*pair), text) for text in texts]
        decode.Run(loaded, (), results.__setitem__).translate(items, beam)
        return [results[i].text or results[i].error for i in range(len(texts))]

    return translate_texts
