"""The serving loop: one thread reads messages, and one thread a slot runs batches."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import BinaryIO
from weakref import WeakValueDictionary

from tarry_engine import decode, protocol
from tarry_engine.cores import Cores
from tarry_engine.device import EXPRESS_SLOTS, Device
from tarry_engine.model import Model
from tarry_engine.protocol import Batch, Cancel, Result


@dataclass
class _Work:
    batch: Batch
    # The reader adds to it while a slot looks in it. Each of those is atomic.
    cancelled: set[int] = field(default_factory=set)


def run(
    models: Mapping[str, Model], device: Device, lines: Iterable[bytes], output: BinaryIO
) -> None:
    """Serve until lines ends. Batches that are running then are left to die with the process."""
    writer = protocol.Writer(output)

    # Tarry sends a batch only for a free slot, and that bounds the queue.
    queue: SimpleQueue[_Work] = SimpleQueue()
    run_batch = partial(_run_batch, models, Cores(device.cores), writer)
    for _ in range(device.slots + EXPRESS_SLOTS):
        threading.Thread(target=_slot, args=(queue, run_batch), daemon=True).start()
    writer.ready(device, {name: model.family.pairs for name, model in models.items()})

    # Entries vanish when their slot lets go. If a slot removed its own, it could remove a
    # newer batch, since an id may be used again as soon as the last answer is out.
    by_id: WeakValueDictionary[int, _Work] = WeakValueDictionary()
    for message in protocol.read(lines):
        match message:
            case Batch():
                by_id[message.id] = new = _Work(message)
                queue.put(new)
            case Cancel():
                if work := by_id.get(message.batch):
                    work.cancelled.add(message.item)


def _slot(queue: SimpleQueue[_Work], run_batch: Callable[[_Work], None]) -> None:
    while True:
        run_batch(queue.get())


def _run_batch(
    models: Mapping[str, Model], cores: Cores, writer: protocol.Writer, work: _Work
) -> None:
    batch = work.batch
    answer = partial(writer.result, batch.id)
    if model := models.get(batch.model):
        with cores.run(urgent=batch.urgent) as give_way:
            decode.translate(model, batch.items, work.cancelled, answer, give_way)
    else:
        for position in range(len(batch.items)):
            answer(position, Result(error=f"the model {batch.model} is not loaded"))
