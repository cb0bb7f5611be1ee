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
class _Entry(Generic[M]):
    model: M | None = None
    users: int = 0
    loading: threading.Lock = field(default_factory=threading.Lock)


class ModelCache(Generic[M]):
    """Holds the loaded models. At the limit, it evicts the least recently used one."""

    def __init__(
        self, load: Callable[[Path, bool], M], permanent: Iterable[Path], limit: int
    ) -> None:
        self._load = load
        self._limit = limit
        self._permanent = {folder: load(folder, True) for folder in dict.fromkeys(permanent)}
        self._entries: OrderedDict[Path, _Entry[M]] = OrderedDict()
        self._changed = threading.Condition()
        # Whoever waits for room holds this, so that later batches cannot keep every model busy.
        self._waiting = threading.Lock()

    @contextmanager
    def use(self, folder: Path) -> Iterator[M]:
        """Yield the model in folder. If the cache is full of models that are in use, wait."""
        if folder in self._permanent:
            yield self._permanent[folder]
            return

        with self._waiting, self._changed:
            self._changed.wait_for(lambda: folder in self._entries or self._evict_if_full())
            entry = self._entries.setdefault(folder, _Entry())
            self._entries.move_to_end(folder)
            entry.users += 1
        try:
            yield self._ensure_loaded(entry, folder)
        finally:
            with self._changed:
                entry.users -= 1
                self._changed.notify()

    def _evict_if_full(self) -> bool:
        """Report whether there is room for another model, after evicting one if need be."""
        if len(self._entries) >= self._limit:
            unused = next((f for f, entry in self._entries.items() if not entry.users), None)
            if unused is None:
                return False
            self._entries.pop(unused).model = None
        return True

    def _ensure_loaded(self, entry: _Entry[M], folder: Path) -> M:
        with entry.loading:
            if entry.model is None:
                try:
                    entry.model = self._load(folder, False)
                except (OSError, RuntimeError, ValueError) as error:
                    raise LoadError(error) from error
            return entry.model
