"""The choice of device, with fakes for the GPU and its library."""

import ctypes.util

import ctranslate2
import pytest

from tarry_engine import device
from tarry_engine.device import DeviceError, choose


@pytest.fixture
def machine(monkeypatch):
    def machine(gpus, cublas):
        types = {"cpu": {"int8", "float32"}, "cuda": {"int8", "float16"}}
        monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: gpus)
        monkeypatch.setattr(ctranslate2, "get_supported_compute_types", types.get)
        monkeypatch.setattr(device, "CUBLAS", ctypes.util.find_library("c") if cublas else "absent")

    return machine


@pytest.mark.parametrize(
    ("gpus", "cublas", "wanted", "chosen"),
    [
        (0, True, "auto", "cpu"),
        (1, True, "auto", "cuda"),
        (1, True, "cpu", "cpu"),
        (2, True, "cuda", "cuda"),
    ],
)
def test_the_choice(machine, capsys, gpus, cublas, wanted, chosen):
    machine(gpus, cublas)
    assert choose(wanted, "int8", 0).name == chosen
    assert capsys.readouterr().err == ""


def test_a_gpu_gets_larger_batches_and_the_slots_that_were_asked_for(machine):
    machine(1, cublas=True)
    cpu, gpu = choose("cpu", "int8", 5), choose("cuda", "float16", 5)
    assert (cpu.slots, gpu.slots, gpu.compute_type) == (5, 5, "float16")
    assert gpu.batch_bytes > cpu.batch_bytes


def test_a_missing_library_is_named(machine, capsys):
    machine(1, cublas=False)
    with pytest.raises(DeviceError, match="absent cannot be loaded: install cuBLAS"):
        choose("cuda", "int8", 0)
    assert choose("auto", "int8", 0).name == "cpu"
    assert "absent cannot be loaded" in capsys.readouterr().err


def test_a_missing_gpu_and_a_wrong_type_say_what_to_do(machine):
    machine(0, cublas=True)
    with pytest.raises(DeviceError, match="no CUDA device"):
        choose("cuda", "int8", 0)
    with pytest.raises(DeviceError, match="one of float32, int8"):
        choose("auto", "float16", 0)


def test_auto_takes_the_cpu_for_a_type_that_only_it_has(machine, capsys):
    machine(1, cublas=True)
    assert choose("auto", "float32", 0).name == "cpu"
    assert "this cuda has no compute type float32" in capsys.readouterr().err


def test_fewer_slots_than_cores_leave_a_core_for_urgent_work(machine, monkeypatch):
    machine(0, cublas=False)
    monkeypatch.setattr(device.loky, "cpu_count", lambda: 8)
    assert [choose("cpu", "int8", slots).cores for slots in (0, 2, 9)] == [8, 8, 9]
