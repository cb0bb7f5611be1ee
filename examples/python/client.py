"""Sends while it reads, cancels a request, and handles the errors of single requests."""

import queue
import sys

import grpc

from tarry.v1 import translation_pb2 as pb
from tarry.v1 import translation_pb2_grpc as stubs

LONG = " ".join(f"This is sentence {n} of a long report." for n in range(2000))


def main(address: str) -> None:
    """Translate on the server at the address."""
    # gRPC takes from this queue on a thread of its own. None ends the sending side.
    outbox: queue.SimpleQueue[pb.TranslateRequest | None] = queue.SimpleQueue()

    def submit(label: str, text: str, target: str, patience: int) -> None:
        request = pb.Submit(id=label, text=text, source="en", target=target, patience=patience)
        outbox.put(pb.TranslateRequest(submit=request))

    submit("report", LONG, "de", patience=1_000_000)
    submit("klingon", "Good morning.", "tlh", patience=0)
    submit("phrase", "Where is the railway station?", "de", patience=-1)

    with grpc.insecure_channel(address) as channel:
        for reply in stubs.TranslationServiceStub(channel).Translate(iter(outbox.get, None)):
            if reply.HasField("error"):  # the stream goes on
                print(
                    f"{reply.id}: {pb.ErrorReason.Name(reply.error.reason)}: {reply.error.message}"
                )
            else:
                print(f"{reply.id}: {reply.text[:80]}")
            if reply.id == "phrase":  # it has passed the report, which we no longer need
                outbox.put(pb.TranslateRequest(cancel=pb.Cancel(id="report")))
                outbox.put(None)


if __name__ == "__main__":
    try:
        main(sys.argv[1] if len(sys.argv) > 1 else "127.0.0.1:50051")
    except grpc.RpcError as error:  # the stream itself has failed
        sys.exit(f"{error.code().name}: {error.details()}")
