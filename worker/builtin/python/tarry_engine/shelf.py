"""Keeps models in memory: some for good, and a bounded number of the others."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

M = TypeVar("M")


class LoadError(Exception):
    """A model could not be loaded when it was needed."""


@dataclass
class _Place(Generic[M]):
    model: M | None = None
    users: int = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class Shelf(Generic[M]):
    """Lends models to batches. Past the limit, the least recently used one makes room."""

    def __init__(self, load: Callable[[Path, bool], M], kept: Iterable[Path], limit: int) -> None:
        self._load = load
        self._limit = limit
        self._kept = {folder: load(folder, True) for folder in dict.fromkeys(kept)}
        self._places: OrderedDict[Path, _Place[M]] = OrderedDict()
        self._changed = threading.Condition()
        # Whoever waits for room holds this, so that later batches cannot keep every model busy.
        self._turn = threading.Lock()

    @contextmanager
    def use(self, folder: Path) -> Iterator[M]:
        """Yield the model in folder. If all places are in use, wait for one."""
        if folder in self._kept:
            yield self._kept[folder]
            return

        with self._turn, self._changed:
            self._changed.wait_for(lambda: folder in self._places or self._make_room())
            place = self._places.setdefault(folder, _Place())
            self._places.move_to_end(folder)
            place.users += 1
        try:
            yield self._fill(place, folder)
        finally:
            with self._changed:
                place.users -= 1
                self._changed.notify()

    def _make_room(self) -> bool:
        if len(self._places) >= self._limit:
            unused = next((f for f, place in self._places.items() if not place.users), None)
            if unused is None:
                return False
            self._places.pop(unused).model = None
        return True

    def _fill(self, place: _Place[M], folder: Path) -> M:
        with place.loading:
            if place.model is None:
                try:
                    place.model = self._load(folder, False)
                except (OSError, RuntimeError, ValueError) as error:
                    raise LoadError(error) from error
            return place.model
