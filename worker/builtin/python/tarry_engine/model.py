"""Loads a prepared model folder."""

from dataclasses import dataclass
from pathlib import Path

import ctranslate2

from tarry_engine import t5
from tarry_engine.device import EXPRESS_SLOTS, Device
from tarry_engine.family import Family
from tarry_engine.manifest import Manifest


@dataclass(frozen=True)
class Model:
    """A model that is ready to translate."""

    family: Family
    translator: ctranslate2.Translator


def load(folder: Path, device: Device) -> Model:
    """Load the model in folder, with one replica for each slot and an express one."""
    manifest = Manifest.read(folder)
    if manifest.family != t5.FAMILY:
        raise ValueError(f"{folder} holds a model of the unknown family {manifest.family}")

    # Replicas share one copy of the weights. Giving each core a batch of its own is much
    # faster than spreading one batch over the cores.
    translator = ctranslate2.Translator(
        str(folder),
        device=device.name,
        compute_type=device.compute_type,
        inter_threads=device.slots + EXPRESS_SLOTS,
        intra_threads=1,
    )
    return Model(t5.T5(folder, manifest), translator)
