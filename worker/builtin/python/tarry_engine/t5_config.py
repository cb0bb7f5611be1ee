"""Reads a T5 checkpoint's config.json, and refuses what cannot be served."""

import re
from dataclasses import dataclass
from typing import Any

from ctranslate2.specs import Activation

from tarry_engine.errors import UnsupportedModelError
from tarry_engine.family import CONFIG
from tarry_engine.protocol import Pair

_TASK = re.compile(r"translation_([a-z]{2,3})_to_([a-z]{2,3})")


@dataclass(frozen=True)
class Config:
    """What conversion needs from config.json."""

    encoder_layers: int
    decoder_layers: int
    heads: int
    activation: Activation
    gated: bool
    norm_epsilon: float
    max_distance: int
    output_scale: float
    start_id: int


def parse(fields: dict[str, Any]) -> Config:
    """Return what the native converter needs of a configuration."""
    try:
        return _parse(fields)
    except KeyError as error:
        raise UnsupportedModelError(f"its {CONFIG} lacks {error}") from error


def _parse(fields: dict[str, Any]) -> Config:
    # Checkpoints leave out what they share with the first T5, so its values are the defaults.
    feed_forward = fields.get("feed_forward_proj", "relu")
    activations = {"relu": Activation.RELU, "gated-gelu": Activation.GELUTanh}
    if feed_forward not in activations:
        raise UnsupportedModelError(f"its feed-forward layers are of the kind {feed_forward!r}")

    # Transformers 5 writes the first key. Before it, tied embeddings implied the scale.
    scaled = fields.get("scale_decoder_outputs", fields.get("tie_word_embeddings", True))
    return Config(
        encoder_layers=fields["num_layers"],
        decoder_layers=fields.get("num_decoder_layers") or fields["num_layers"],
        heads=fields["num_heads"],
        activation=activations[feed_forward],
        gated=feed_forward.startswith("gated-"),
        norm_epsilon=fields.get("layer_norm_epsilon", 1e-6),
        max_distance=fields.get("relative_attention_max_distance", 128),
        output_scale=fields["d_model"] ** -0.5 if scaled else 1.0,
        start_id=fields.get("decoder_start_token_id", 0),
    )


def prefixes(fields: dict[str, Any]) -> dict[Pair, str]:
    """Return the text that asks for each pair that the configuration names."""
    found = {
        Pair(*match.groups()): task.get("prefix")
        for name, task in (fields.get("task_specific_params") or {}).items()
        if (match := _TASK.fullmatch(name))
    }
    if not found or None in found.values():
        raise UnsupportedModelError(
            f"its {CONFIG} names no language pair: task_specific_params needs an entry "
            "such as translation_en_to_de, with a prefix"
        )
    return found
