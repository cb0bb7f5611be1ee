"""Converts a T5 safetensors checkpoint to int8.

CTranslate2's own converter needs PyTorch and Transformers, which are many times the size of
everything else here. Its model specification takes plain arrays, so this fills that in.
"""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tarry_engine import family
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.t5_config import Config
from tarry_engine.tokenizer import Pieces

WEIGHTS_FILE = "model.safetensors"

# A part of a TransformerSpec. CTranslate2 publishes no types.
_Spec = Any


def convert(checkpoint: Files, config: Config, output: Path) -> None:
    """Write the weights, vocabulary and tokenizer of checkpoint into the folder output."""
    tokenizer = checkpoint.get(family.T5)
    checkpoint.get_weights(WEIGHTS_FILE)
    print("  converting to int8", flush=True)

    weights = _Weights(checkpoint.get(WEIGHTS_FILE))
    spec = TransformerSpec.from_config(
        (config.encoder_layers, config.decoder_layers),
        config.heads,
        activation=config.activation,
        ffn_glu=config.gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    embeddings = weights.get("shared")
    _fill_encoder(spec.encoder, config, weights, embeddings)
    _fill_decoder(spec.decoder, config, weights, embeddings)

    vocabulary = _vocabulary(tokenizer, rows=len(embeddings))
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = vocabulary[config.start_id]
    spec.config.layer_norm_epsilon = config.norm_epsilon

    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(output))
    shutil.copyfile(tokenizer, output / tokenizer.name)


class _Weights:
    """A checkpoint's tensors, by the name of the layer that owns them."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = safe_open(path, framework="numpy")
        except SafetensorError as error:
            raise UnsupportedModelError(f"its {WEIGHTS_FILE} is damaged: {error}") from error
        self._names = set(self._file.keys())

    def has(self, layer: str) -> bool:
        return f"{layer}.weight" in self._names

    def get(self, layer: str) -> NDArray[np.float32]:
        name = f"{layer}.weight"
        if name not in self._names:
            raise UnsupportedModelError(f"its {WEIGHTS_FILE} lacks {name}")
        dtype = self._file.get_slice(name).get_dtype()
        if dtype not in ("F32", "F16"):
            raise UnsupportedModelError(f"its weights are {dtype}, not F32 or F16")
        return np.asarray(self._file.get_tensor(name), dtype=np.float32)


def _fill_encoder(spec: _Spec, config: Config, weights: _Weights, embeddings: NDArray[Any]) -> None:
    spec.embeddings[0].weight = embeddings
    _fill_stack(spec, config, weights, "encoder")
    for i, layer in enumerate(spec.layer):
        _fill_feed_forward(layer.ffn, config, weights, f"encoder.block.{i}.layer.1")


def _fill_decoder(spec: _Spec, config: Config, weights: _Weights, embeddings: NDArray[Any]) -> None:
    spec.embeddings.weight = embeddings
    _fill_stack(spec, config, weights, "decoder")
    for i, layer in enumerate(spec.layer):
        block = f"decoder.block.{i}"
        _fill_attention(
            layer.attention, weights, f"{block}.layer.1", "EncDecAttention", ("q", "kv", "o")
        )
        _fill_feed_forward(layer.ffn, config, weights, f"{block}.layer.2")
    spec.projection.weight = weights.get("lm_head") if weights.has("lm_head") else embeddings
    spec.scale_outputs = config.output_scale


def _fill_stack(spec: _Spec, config: Config, weights: _Weights, stack: str) -> None:
    """Fill in what the encoder and the decoder have in common."""
    spec.scale_embeddings = False
    spec.layer_norm.gamma = weights.get(f"{stack}.final_layer_norm")
    # Only the first layer has a position bias, and it serves them all.
    bias = weights.get(f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias")
    for i, layer in enumerate(spec.layer):
        attention = layer.self_attention
        _fill_attention(
            attention, weights, f"{stack}.block.{i}.layer.0", "SelfAttention", ("qkv", "o")
        )
        attention.relative_attention_bias = bias
        attention.relative_attention_max_distance = np.int32(config.max_distance)


def _fill_attention(
    spec: _Spec, weights: _Weights, layer: str, kind: str, groups: tuple[str, ...]
) -> None:
    """Fill in one attention layer. Each of groups names the projections that share a matrix."""
    spec.queries_scale = 1.0  # T5 does not divide by the root of the head's size.
    spec.layer_norm.gamma = weights.get(f"{layer}.layer_norm")
    for linear, group in zip(spec.linear, groups, strict=True):
        linear.weight = np.concatenate([weights.get(f"{layer}.{kind}.{part}") for part in group])


def _fill_feed_forward(spec: _Spec, config: Config, weights: _Weights, layer: str) -> None:
    dense = f"{layer}.DenseReluDense"
    spec.layer_norm.gamma = weights.get(f"{layer}.layer_norm")
    spec.linear_0.weight = weights.get(f"{dense}.wi_0" if config.gated else f"{dense}.wi")
    if config.gated:
        spec.linear_0_noact.weight = weights.get(f"{dense}.wi_1")
    spec.linear_1.weight = weights.get(f"{dense}.wo")


def _vocabulary(path: Path, rows: int) -> list[str]:
    """Return a name for each row of the embeddings, of which the tokenizer knows the first."""
    try:
        tokenizer = Pieces(path).processor
    except (RuntimeError, ValueError) as error:
        raise UnsupportedModelError(f"its {path.name} is damaged") from error
    size = tokenizer.get_piece_size()
    if not 0 < size <= rows:
        raise UnsupportedModelError(f"its tokenizer has {size} pieces and its weights {rows}")
    return [tokenizer.id_to_piece(i) if i < size else f"<spare_{i}>" for i in range(rows)]
