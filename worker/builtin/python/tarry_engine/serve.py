"""The serving loop: one thread reads messages, and one thread a slot runs batches."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO
from weakref import WeakValueDictionary

from tarry_engine import decode, protocol, punctuation
from tarry_engine.cores import Cores
from tarry_engine.device import EXPRESS_SLOTS, Device
from tarry_engine.manifest import Manifest
from tarry_engine.model import Model
from tarry_engine.model_cache import LoadError, ModelCache
from tarry_engine.protocol import Batch, Cancel, Result


@dataclass(frozen=True)
class Entry:
    """A model as it is offered. Several entries may share a folder, and so its weights."""

    name: str
    folder: str
    beam: int = 1
    on_demand: bool = False


@dataclass
class _Work:
    batch: Batch
    # The reader adds to it while a slot looks in it. Each of those is atomic.
    cancelled: set[int] = field(default_factory=set)


def run(
    entries: Mapping[str, Entry],
    cache: ModelCache[Model],
    device: Device,
    lines: Iterable[bytes],
    output: BinaryIO,
) -> None:
    """Serve until lines ends. Batches that are running then are left to die with the process."""
    writer = protocol.Writer(output)

    # Tarry sends a batch only for a free slot, and that bounds the queue.
    queue: SimpleQueue[_Work] = SimpleQueue()
    run_batch = partial(_run_batch, entries, cache, Cores(device.cores), writer)
    for _ in range(device.slots + EXPRESS_SLOTS):
        threading.Thread(target=_slot, args=(queue, run_batch), daemon=True).start()
    writer.ready(device, [_offer(entry) for entry in entries.values()])

    # Entries vanish when their slot lets go. If a slot removed its own, it could remove a
    # newer batch, since an id may be used again as soon as the last answer is out.
    by_id: WeakValueDictionary[int, _Work] = WeakValueDictionary()
    for message in protocol.read(lines):
        match message:
            case Batch():
                new = _Work(message)
                by_id[message.id] = new
                queue.put(new)
            case Cancel():
                if work := by_id.get(message.batch):
                    work.cancelled.add(message.item)


def _offer(entry: Entry) -> protocol.Offer:
    manifest = Manifest.read(Path(entry.folder))
    alphabet = punctuation.widen(manifest.alphabet)
    return protocol.Offer(entry.name, manifest.prompts, manifest.languages, alphabet)


def _slot(queue: SimpleQueue[_Work], run_batch: Callable[[_Work], None]) -> None:
    while True:
        run_batch(queue.get())


def _run_batch(
    entries: Mapping[str, Entry],
    cache: ModelCache[Model],
    cores: Cores,
    writer: protocol.Writer,
    work: _Work,
) -> None:
    batch = work.batch
    answer = partial(writer.result, batch.id)
    try:
        if (entry := entries.get(batch.model)) is None:
            raise LoadError("it is not one of this engine's")
        with (
            cache.use(Path(entry.folder)) as model,
            cores.run(urgent=batch.urgent) as yield_to_urgent,
        ):
            decoding = decode.Run(model, work.cancelled, answer, yield_to_urgent)
            decoding.translate(batch.items, entry.beam)
    except LoadError as error:
        for position in range(len(batch.items)):
            answer(position, Result(error=f"the model {batch.model} cannot be loaded: {error}"))
