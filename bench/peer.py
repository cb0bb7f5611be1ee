"""The same model behind mosec, a batching server with no priorities."""

import os

from mosec import Server, Worker

from direct import Direct


class Translate(Worker):
    """One single-threaded replica, which sorts what it is given into smaller batches."""

    def __init__(self) -> None:
        super().__init__()
        self._direct = Direct(os.environ["MODEL"], replicas=1, threads=1)
        self._batch = int(os.environ["BATCH"])

    def forward(self, data: list[str]) -> list[str]:
        """Translate the requests that mosec has gathered."""
        return self._direct.translate(data, self._batch)


if __name__ == "__main__":
    server = Server()
    workers, gather = int(os.environ["WORKERS"]), int(os.environ["GATHER"])
    server.append_worker(Translate, num=workers, max_batch_size=gather)
    server.run()
