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
    cores: int  # How many batches can compute without slowing each other.
    batch_sentences: int
    patient_batch_sentences: int
    batch_bytes: int


def choose(wanted: str, compute_type: str, slots: int) -> Device:
    """Return the device for "auto", "cpu" or "cuda". Zero slots means what suits it."""
    if wanted == "cuda":
        return _cuda(compute_type, slots)
    if wanted == "auto" and ctranslate2.get_cuda_device_count() > 0:
        try:
            return _cuda(compute_type, slots)
        except DeviceError as error:
            print(f"not using the GPU: {error}", file=sys.stderr)
    return _cpu(compute_type, slots)


def _cpu(compute_type: str, slots: int) -> Device:
    _check_type("cpu", compute_type)
    cores = loky.cpu_count()
    return Device(
        "cpu",
        compute_type,
        slots=slots or cores,
        cores=max(slots, cores),
        # Each step has a fixed cost, which short sentences should share widely if they have
        # the time. Long ones gain nothing from so large a batch, and the bytes bound it.
        batch_sentences=32,
        patient_batch_sentences=128,
        batch_bytes=12 << 10,
    )


def _cuda(compute_type: str, slots: int) -> Device:
    if ctranslate2.get_cuda_device_count() == 0:
        raise DeviceError(
            "no CUDA device was found: check that nvidia-smi lists one, with a driver for "
            "CUDA 12, or give --device cpu"
        )
    try:
        ctypes.CDLL(CUBLAS, winmode=0)  # On Windows, that mode searches PATH too.
    except OSError:
        raise DeviceError(
            f"{CUBLAS} cannot be loaded: install cuBLAS for CUDA 12 and put its folder on "
            "LD_LIBRARY_PATH (PATH on Windows), or give --device cpu"
        ) from None
    _check_type("cuda", compute_type)
    slots = slots or 2  # One batch's tokens are handled in Python while the other has the GPU.
    return Device(
        "cuda",
        compute_type,
        slots=slots,
        cores=slots,
        batch_sentences=128,
        patient_batch_sentences=512,
        batch_bytes=64 << 10,
    )


def _check_type(device: str, compute_type: str) -> None:
    supported = sorted(ctranslate2.get_supported_compute_types(device))
    if compute_type not in [*supported, "auto"]:
        raise DeviceError(
            f"this {device} has no compute type {compute_type}: "
            f"give --compute-type auto, or one of {', '.join(supported)}"
        )
