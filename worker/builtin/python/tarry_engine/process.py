"""How the serving process guards its output, treats its threads, and ends."""

import ctypes
import os
import sys
import threading
import traceback
from types import TracebackType
from typing import BinaryIO, NoReturn

_thread = threading.local()


def claim_stdout() -> BinaryIO:
    """Return the real standard output, and send all other writes to it to standard error.

    This is done to the descriptors, because native libraries do not go through sys.stdout.
    """
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return output


def die_on_any_exception() -> None:
    """Make an uncaught exception in any thread end the process.

    A thread that died alone would leave its batch unanswered until Tarry's timeout.
    """
    sys.excepthook = lambda kind, _, trace: _die(kind, trace)
    threading.excepthook = lambda args: _die(args.exc_type, args.exc_traceback)


def keep_thread_state() -> None:
    """Keep this native thread's Python state from one callback to the next.

    Otherwise each callback makes and frees one, which takes five times as long as the rest
    of it. Python frees the state when the last hold on it ends, and this one never does.
    """
    if not hasattr(_thread, "kept"):
        ctypes.pythonapi.PyGILState_Ensure()
        _thread.kept = True


def exit_now(status: int) -> NoReturn:
    """End the process. An orderly exit would wait for the batches that are running."""
    os._exit(status)


def _die(kind: type[BaseException], trace: TracebackType | None) -> NoReturn:
    try:
        traceback.print_tb(trace)
        print(f"{kind.__name__} (its message may quote a user's text)", file=sys.stderr, flush=True)
    finally:
        exit_now(1)
