"""Bergamot's engine behind mosec, a batching server with no priorities."""

import json
import os

from mosec import Server, Worker

from bergamot_peer import Bergamot


class Translate(Worker):
    """One engine, which sorts what it is given into smaller batches."""

    def __init__(self) -> None:
        super().__init__()
        self._engine = Bergamot(os.environ["MODEL"], **json.loads(os.environ["SETTINGS"]))

    def forward(self, data: list[str]) -> list[str]:
        """Translate the requests that mosec has gathered."""
        return self._engine.translate(data)


if __name__ == "__main__":
    server = Server()
    workers, gather = int(os.environ["WORKERS"]), int(os.environ["GATHER"])
    server.append_worker(Translate, num=workers, max_batch_size=gather)
    server.run()
