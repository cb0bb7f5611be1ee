"""The engine protocol: the messages of proto/tarry/engine/v1, one JSON object a line."""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple

from tarry_engine.device import EXPRESS_SLOTS, Device


class Pair(NamedTuple):
    """One direction of translation."""

    source: str
    target: str


@dataclass(frozen=True)
class Offer:
    """One model that the engine offers."""

    name: str
    pairs: Iterable[Pair]
    languages: Iterable[str]
    alphabet: str


@dataclass(frozen=True)
class Item:
    """One sentence to translate."""

    pair: Pair
    text: str


@dataclass(frozen=True)
class Batch:
    """Work for one slot."""

    id: int
    model: str
    urgent: bool
    items: list[Item]


@dataclass(frozen=True)
class Cancel:
    """Advice that nobody waits for an item. It must still be answered."""

    batch: int
    item: int


class Notice(NamedTuple):
    """A warning about a translation."""

    code: str  # The name of a tarry.v1.WarningCode, in lower case and without its prefix.
    text: str


@dataclass(frozen=True)
class Result:
    """The answer to one item: a translation, or why there is none."""

    text: str = ""
    error: str = ""
    warnings: tuple[Notice, ...] = ()


def read(lines: Iterable[bytes]) -> Iterator[Batch | Cancel]:
    """Yield Tarry's messages until its input ends, passing over kinds that are unknown."""
    for line in lines:
        # Every field has a default, because protojson leaves out zero values.
        match json.loads(line):
            case {"batch": batch}:
                items = [_item(item) for item in batch.get("items", [])]
                urgent = batch.get("urgent", False)
                yield Batch(batch.get("id", 0), batch.get("model", ""), urgent, items)
            case {"cancel": cancel}:
                yield Cancel(cancel.get("batch", 0), cancel.get("item", 0))


def _item(fields: Mapping[str, str]) -> Item:
    return Item(Pair(fields.get("source", ""), fields.get("target", "")), fields.get("text", ""))


class Writer:
    """Sends messages to Tarry, each at once and whole, from any thread."""

    def __init__(self, output: BinaryIO) -> None:
        self._output = output
        self._lock = threading.Lock()

    def ready(self, device: Device, models: Iterable[Offer]) -> None:
        """Announce what the engine offers."""
        offered = [
            {
                "name": model.name,
                "pairs": [pair._asdict() for pair in model.pairs],
                "languages": list(model.languages),
                "alphabet": model.alphabet,
            }
            for model in models
        ]
        offer = {
            "slots": device.slots,
            "expressSlots": EXPRESS_SLOTS,
            "batchSentences": device.batch_sentences,
            "patientBatchSentences": device.patient_batch_sentences,
            "batchBytes": device.batch_bytes,
            "models": offered,
        }
        self._send({"ready": offer})

    def result(self, batch: int, item: int, result: Result) -> None:
        """Answer one item."""
        fields = {
            "text": result.text,
            "error": result.error,
            "warnings": [warning.text for warning in result.warnings],
            "warningCodes": [warning.code for warning in result.warnings],
        }
        present = {key: value for key, value in fields.items() if value}
        self._send({"result": {"batch": batch, "item": item, **present}})

    def _send(self, message: Mapping[str, Any]) -> None:
        line = json.dumps(message, ensure_ascii=False).encode() + b"\n"
        with self._lock:
            self._output.write(line)
            self._output.flush()
