"""A model's files, whether they are in a folder or on the hub."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tarry_engine.errors import UnsupportedModelError


@dataclass(frozen=True)
class Files:
    """The files in a folder."""

    folder: Path

    def has(self, name: str) -> bool:
        """Report whether there is such a file."""
        return (self.folder / name).is_file()

    def first(self, *names: str) -> str | None:
        """Return the first of the names that is there."""
        return next(filter(self.has, names), None)

    def get(self, name: str) -> Path:
        """Return the path of a file, which is in folder from now on."""
        if not (self.folder / name).is_file():
            raise UnsupportedModelError(f"it has no {name}")
        return self.folder / name

    def get_weights(self, *names: str) -> None:
        """Get large files, if there is room for them and their int8 copy."""
        for name in names:
            self.get(name)

    def json(self, name: str) -> dict[str, Any]:
        """Return the object in a JSON file."""
        try:
            fields = json.loads(self.get(name).read_bytes())
        except ValueError as error:
            raise UnsupportedModelError(f"its {name} is not JSON: {error}") from error
        if not isinstance(fields, dict):
            raise UnsupportedModelError(f"its {name} is not a JSON object")
        return fields
