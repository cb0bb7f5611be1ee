"""The file that describes a prepared model folder. manifest.go reads it too."""

import json
from dataclasses import dataclass
from pathlib import Path

from tarry_engine.protocol import Pair

FILE = "tarry.json"

# Raise this, here and in manifest.go, when folders that exist must be converted again.
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    """Where a model came from, and how to prompt it."""

    name: str
    revision: str
    family: str
    max_input_tokens: int
    prefixes: dict[Pair, str]  # The text that asks for each pair.

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read the manifest in folder."""
        fields = json.loads((folder / FILE).read_bytes())
        if fields["format"] != FORMAT:
            raise ValueError(f"{folder} has format {fields['format']}, not {FORMAT}")
        return cls(
            name=fields["name"],
            revision=fields["revision"],
            family=fields["family"],
            max_input_tokens=fields["max_input_tokens"],
            prefixes={Pair(p["source"], p["target"]): p["prefix"] for p in fields["pairs"]},
        )

    def write(self, folder: Path) -> None:
        """Write the manifest into folder."""
        fields = {
            "format": FORMAT,
            "name": self.name,
            "revision": self.revision,
            "family": self.family,
            "max_input_tokens": self.max_input_tokens,
            "pairs": [{**pair._asdict(), "prefix": text} for pair, text in self.prefixes.items()],
        }
        (folder / FILE).write_text(json.dumps(fields, indent=2) + "\n", encoding="utf-8")
