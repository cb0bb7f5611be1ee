"""The engine as Tarry runs it: a process with pipes."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


class Engine:
    def __init__(self, process):
        self.process = process
        self.ready = self.receive()["ready"]

    def send(self, **message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def send_batch(self, id_, *texts, model="real", target="de", urgent=False):
        items = [{"source": "en", "target": target, "text": text} for text in texts]
        self.send(batch={"id": id_, "model": model, "urgent": urgent, "items": items})

    def receive(self):
        return json.loads(self.process.stdout.readline().decode("utf-8"))

    def result(self):
        return self.receive()["result"]


@pytest.fixture
def start(real_folder):
    with ExitStack() as stack:

        def start(*more_models, slots=1, **env):
            command = [sys.executable, "-I", ROOT, "serve", f"--slots={slots}", "--device=cpu"]
            models = ({"name": "real", "folder": real_folder}, *more_models)
            command += [json.dumps(model, default=str) for model in models]
            pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
            process = subprocess.Popen(command, env=os.environ | env, **pipes)
            stack.enter_context(process)
            stack.callback(process.kill)
            return Engine(process)

        yield start


def test_one_process_serves_several_models(start, looping_model_folder):
    engine = start({"name": "looping_model", "folder": looping_model_folder}, slots=2)
    for model in engine.ready["models"]:
        assert "ß" in model.pop("alphabet")
        assert model.pop("languages") == []
    assert engine.ready == {
        "slots": 2,
        "expressSlots": 1,
        "batchSentences": 32,
        "patientBatchSentences": 128,
        "batchBytes": 12288,
        "models": [
            {"name": "real", "pairs": [{"source": "en", "target": t} for t in ("de", "fr", "ro")]},
            {"name": "looping_model", "pairs": [{"source": "en", "target": "xx"}]},
        ],
    }
    engine.send_batch(1, "The house is wonderful.")
    engine.send_batch(2, "Hello.", model="looping_model", target="xx")
    engine.send_batch(3, "Hello.", model="absent")
    results = {result["batch"]: result for result in (engine.result() for _ in range(3))}
    assert results[1]["text"] == "Das Haus ist wunderbar."
    assert results[2]["text"].startswith("die die")
    assert (
        results[3]["error"] == "the model absent cannot be loaded: it is not one of this engine's"
    )


def test_models_on_demand_take_turns_and_fail_alone(
    start, real_folder, looping_model_folder, tmp_path
):
    folders = {
        "looping_model": looping_model_folder,
        "copy": tmp_path / "copy",
        "broken": tmp_path / "broken",
    }
    shutil.copytree(real_folder, folders["copy"])
    shutil.copytree(looping_model_folder, folders["broken"])
    (folders["broken"] / "model.bin").unlink()
    entries = [{"name": name, "folder": path, "on_demand": True} for name, path in folders.items()]
    engine = start(*entries, slots=2)
    for _ in range(2):
        engine.send_batch(1, "The house is wonderful.", model="copy")
        engine.send_batch(2, "Hello.", model="looping_model", target="xx")
        engine.send_batch(3, "Hello.", model="broken", target="xx")
        results = {result["batch"]: result for result in (engine.result() for _ in range(3))}
        assert results[1]["text"] == "Das Haus ist wunderbar."
        assert results[2]["text"].startswith("die die")
        assert "broken cannot be loaded" in results[3]["error"]


def test_slots_default_to_the_usable_cores(start):
    assert start(slots=0, LOKY_MAX_CPU_COUNT="1").ready["slots"] == 1


def test_the_protocol_is_utf8_in_any_locale(start):
    engine = start(LC_ALL="POSIX")
    engine.send_batch(1, "The house is wonderful.", target="ro")
    assert engine.result()["text"] == "Casa este minunată."


def test_a_cancel_reaches_its_item(start):
    engine = start()
    # Both replicas have a full batch to run before one comes to the third.
    for id_ in (1, 3):
        engine.send_batch(id_, *["The committee met on Tuesday to discuss the budget."] * 32)
    engine.send_batch(2, "Hello.", "The house is wonderful.")
    engine.send(cancel={"batch": 2})
    results = [engine.result() for _ in range(66)]
    assert [result for result in results if result["batch"] == 2] == [
        {"batch": 2, "item": 0, "error": "cancelled"},
        {"batch": 2, "item": 1, "text": "Das Haus ist wunderbar."},
    ]


def test_an_urgent_batch_passes_a_running_one_which_loses_nothing(start):
    engine = start(LOKY_MAX_CPU_COUNT="1")
    long = "The committee met on Tuesday to discuss the budget and the plans for the new bridge."
    engine.send_batch(1, long)
    undisturbed = engine.result()["text"]

    engine.send_batch(2, "", *[long] * 64)
    assert engine.result()["item"] == 0  # The only slot has begun.
    engine.send_batch(3, "Thank you.", urgent=True)
    assert engine.result()["batch"] == 3
    assert {engine.result()["text"] for _ in range(64)} == {undisturbed}


def test_a_late_cancel_does_not_touch_a_new_batch_with_the_same_id(start):
    engine = start()
    for _ in range(2):
        engine.send_batch(1, "The house is wonderful.")
        assert engine.result() == {"batch": 1, "item": 0, "text": "Das Haus ist wunderbar."}
        engine.send(cancel={"batch": 1, "item": 0})
        engine.send(cancel={"batch": 99, "item": 5})


def test_it_exits_at_end_of_input_without_finishing_its_work(start):
    engine = start()
    engine.send_batch(1, "", *["The committee met on Tuesday to discuss the budget. " * 20] * 32)
    assert engine.result()["item"] == 0  # The slot has begun.
    rest, _ = engine.process.communicate()
    assert (engine.process.returncode, rest) == (0, b"")


def test_an_exception_in_a_slot_ends_the_process_and_quotes_no_text(start):
    engine = start()
    engine.send_batch(1, "my secret \ud800")  # The tokenizer cannot take a lone surrogate.
    assert engine.process.wait(timeout=60) == 1
    last_words = engine.process.stderr.read()
    assert b"in encode" in last_words
    assert b"secret" not in last_words


def test_stray_output_goes_to_standard_error():
    script = """
import os
from tarry_engine import process
output = process.claim_stdout()
print("from Python", flush=True)
os.write(1, b"from C")
output.write(b"protocol")
output.flush()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, check=True)
    assert (done.stdout, done.stderr.splitlines()) == (b"protocol", [b"from Python", b"from C"])


def test_serving_imports_nothing_that_only_set_up_needs():
    script = "import sys, tarry_engine.cli, tarry_engine.serve; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "ctranslate2" in modules
    assert not {"huggingface_hub", "safetensors", "ctranslate2.specs"} & set(modules)
