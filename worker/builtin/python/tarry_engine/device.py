"""Where the model runs, and the slots and batches that suit that place."""

import ctypes
import sys
from dataclasses import dataclass

import ctranslate2
import loky

EXPRESS_SLOTS = 1

# CTranslate2's wheel does not ship it, and looks for it only in the first translation.
CUBLAS = "cublas64_12.dll" if sys.platform == "win32" else "libcublas.so.12"


class DeviceError(Exception):
    """The engine cannot run as it was told to. The message says what to do."""


@dataclass(frozen=True)
class Device:
    """A place to run, and what the engine offers there."""

    name: str
    compute_type: str
    slots: int
    batch_sentences: int
    batch_bytes: int


def choose(wanted: str, compute_type: str, slots: int) -> Device:
    """Return the device for "auto", "cpu" or "cuda". Zero slots means what suits it."""
    if _use_cuda(wanted):
        # One batch's tokens are handled in Python while the other has the GPU.
        device = Device("cuda", compute_type, slots or 2, 256, 64 << 10)
    else:
        # Each step has a fixed cost, which short sentences should share widely. A batch of
        # long ones gains nothing from being as large, and keeps its slot longer.
        device = Device("cpu", compute_type, slots or loky.cpu_count(), 128, 12 << 10)

    supported = sorted(ctranslate2.get_supported_compute_types(device.name))
    if compute_type not in [*supported, "auto"]:
        raise DeviceError(
            f"this {device.name} has no compute type {compute_type}: "
            f"give --compute-type auto, or one of {', '.join(supported)}"
        )
    return device


def _use_cuda(wanted: str) -> bool:
    if wanted == "cpu":
        return False
    if ctranslate2.get_cuda_device_count() == 0:
        if wanted == "auto":
            return False
        raise DeviceError(
            "no CUDA device was found: check that nvidia-smi lists one, with a driver for "
            "CUDA 12, or give --device cpu"
        )
    try:
        ctypes.CDLL(CUBLAS, winmode=0)  # On Windows, that mode searches PATH too.
    except OSError:
        problem = (
            f"there is a GPU, but {CUBLAS} cannot be loaded: install cuBLAS for CUDA 12 and put "
            "its folder on LD_LIBRARY_PATH (PATH on Windows), or give --device cpu"
        )
        if wanted == "cuda":
            raise DeviceError(problem) from None
        print(f"running on the CPU, because {problem}", file=sys.stderr)
        return False
    return True
