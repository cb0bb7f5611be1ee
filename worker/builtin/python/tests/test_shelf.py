import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tarry_engine.shelf import Shelf


class Loader:
    def __init__(self):
        self.loaded, self.alive, self.most = [], weakref.WeakSet(), 0

    def __call__(self, folder, permanent):
        model = threading.Event()  # Anything that a weak reference can watch.
        self.loaded.append(folder.name)
        if not permanent:
            self.alive.add(model)
        self.most = max(self.most, len(self.alive))
        return model


def use(shelf, name):
    with shelf.use(Path(name)):
        pass


def test_the_least_recently_used_makes_room_and_kept_ones_never_do():
    loader = Loader()
    shelf = Shelf(loader, kept=[Path("k"), Path("k")], limit=2)
    for name in "abakcakb":
        use(shelf, name)
    assert (loader.loaded, loader.most) == (list("kabcb"), 2)


def test_the_bound_holds_under_many_threads():
    loader = Loader()
    shelf = Shelf(loader, kept=[], limit=2)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda i: use(shelf, "abcde"[i * i % 5 - i % 2]), range(2000)))
    assert loader.most == 2
