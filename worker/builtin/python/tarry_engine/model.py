"""Loads a prepared model folder."""

from dataclasses import dataclass
from pathlib import Path

import ctranslate2

from tarry_engine.codec import Codec
from tarry_engine.device import EXPRESS_SLOTS, Device
from tarry_engine.manifest import Manifest


@dataclass(frozen=True)
class Model:
    """A model that is ready to translate."""

    manifest: Manifest
    codec: Codec
    translator: ctranslate2.Translator
    permanent: bool = True  # Its threads last as long as the process.


def load(folder: Path, device: Device, *, permanent: bool = True) -> Model:
    """Load the model in folder, with one replica for each slot and an express one."""
    manifest = Manifest.read(folder)
    # Replicas share one copy of the weights. Giving each core a batch of its own is much
    # faster than spreading one batch over the cores.
    translator = ctranslate2.Translator(
        str(folder / manifest.weights),
        device=device.name,
        compute_type=device.compute_type,
        inter_threads=device.slots + EXPRESS_SLOTS,
        intra_threads=1,
    )
    return Model(manifest, Codec(folder, manifest), translator, permanent)
