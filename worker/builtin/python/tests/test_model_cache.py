import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tarry_engine.model_cache import ModelCache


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


def use(cache, name):
    with cache.use(Path(name)):
        pass


def test_the_least_recently_used_is_evicted_and_permanent_ones_never_are():
    loader = Loader()
    cache = ModelCache(loader, permanent=[Path("k"), Path("k")], limit=2)
    for name in "abakcakb":
        use(cache, name)
    assert (loader.loaded, loader.most) == (list("kabcb"), 2)


def test_the_bound_holds_under_many_threads():
    loader = Loader()
    cache = ModelCache(loader, permanent=[], limit=2)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda i: use(cache, "abcde"[i * i % 5 - i % 2]), range(2000)))
    assert loader.most == 2
