import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tarry_engine import cores
from tarry_engine.cores import Cores


class Pauses:
    """Stands in for time and for waiting: every pause lasts as long as it may."""

    def __init__(self, monkeypatch):
        self.now, self.lengths = 0.0, []
        monkeypatch.setattr(cores, "time", SimpleNamespace(monotonic=lambda: self.now))
        monkeypatch.setattr(threading.Condition, "wait_for", self._wait)

    def _wait(self, _, seconds):
        self.lengths.append(seconds)
        self.now += seconds


def test_nothing_pauses_while_there_is_a_core_for_each(monkeypatch):
    pauses, two = Pauses(monkeypatch), Cores(2)
    with two.run(urgent=False) as yield_to_urgent, two.run(urgent=True):
        yield_to_urgent()
    assert pauses.lengths == []


def test_an_urgent_batch_never_pauses(monkeypatch):
    pauses, one = Pauses(monkeypatch), Cores(1)
    with one.run(urgent=True) as yield_to_urgent, one.run(urgent=True):
        yield_to_urgent()
    assert pauses.lengths == []


def test_under_a_flood_a_batch_pauses_no_longer_than_it_has_run(monkeypatch):
    pauses, one = Pauses(monkeypatch), Cores(1, max_pause_seconds=1)
    with one.run(urgent=False) as yield_to_urgent, one.run(urgent=True):
        for ran in (0.1, 0.25, 0, 60):
            pauses.now += ran
            yield_to_urgent()
    assert pauses.lengths == pytest.approx([1, 0.25, 0, 1])


def test_one_batch_pauses_until_the_urgent_one_ends(monkeypatch):
    two, pausing = Cores(2, max_pause_seconds=600), threading.Event()
    wait_for = threading.Condition.wait_for
    monkeypatch.setattr(
        threading.Condition, "wait_for", lambda *args: pausing.set() or wait_for(*args)
    )
    with ThreadPoolExecutor() as pool, ExitStack() as bulk:
        first, second = (bulk.enter_context(two.run(urgent=False)) for _ in range(2))
        with two.run(urgent=True):
            paused = pool.submit(first)
            assert pausing.wait(60)
            pool.submit(second).result(60)
            assert not paused.done()
        paused.result(60)
