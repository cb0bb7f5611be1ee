"""Lends a bulk batch's core to an urgent one.

The express slot is a replica beyond the cores. Sharing a core would slow the urgent batch
down, so one bulk batch pauses between two tokens until there is a core for it again.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# The longest that a batch pauses at a stretch. It earns that time back by running,
# so under a flood of urgent work it still runs half of the time.
MAX_PAUSE_SECONDS = 1.0


class Cores:
    """Counts the batches that are computing against the cores that there are."""

    def __init__(self, count: int, max_pause_seconds: float = MAX_PAUSE_SECONDS) -> None:
        self._max_pause = max_pause_seconds
        self._changed = threading.Condition()
        self._spare = count  # Negative while more batches compute than there are cores.

    @contextmanager
    def run(self, *, urgent: bool) -> Iterator[Callable[[], None]]:
        """Count a batch as computing. It must call what this yields before each token."""
        allowance, since = self._max_pause, time.monotonic()

        def yield_to_urgent() -> None:
            nonlocal allowance, since
            if urgent or self._spare >= 0:  # Unlocked, as this runs for every token.
                return
            start = time.monotonic()
            allowance = min(allowance + start - since, self._max_pause)
            self._pause(allowance)
            since = time.monotonic()
            allowance -= since - start

        with self._changed:
            self._spare -= 1
        try:
            yield_to_urgent()
            yield yield_to_urgent
        finally:
            with self._changed:
                self._spare += 1
                self._changed.notify()

    def _pause(self, seconds: float) -> None:
        with self._changed:
            if self._spare < 0:  # Unless another batch has just paused.
                self._spare += 1
                self._changed.wait_for(lambda: self._spare > 0, seconds)
                self._spare -= 1
