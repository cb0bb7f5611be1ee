"""Downloads, against a hub on the loopback interface."""

import hashlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from huggingface_hub import constants

from tarry_engine import hub, prepare
from tarry_engine.errors import (
    ConverterNeededError,
    DiskFullError,
    DownloadError,
    UnsupportedModelError,
)
from tarry_engine.manifest import Manifest


@pytest.fixture
def downloaded(looping_model, monkeypatch):
    """Serve the looping_model as someone/looping_model, and list the files that are downloaded."""
    names = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            file = looping_model / self.path.rpartition("/")[2]
            known = self.path.startswith("/someone/looping_model/")
            if known and file.exists():
                self.send_response(200)
                self.send_header("Content-Length", str(file.stat().st_size))
                self.send_header("ETag", hashlib.sha256(file.read_bytes()).hexdigest())
                self.send_header("X-Repo-Commit", "0" * 40)
            else:
                self.send_response(404)
                self.send_header("X-Error-Code", "EntryNotFound" if known else "RepoNotFound")
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            file = looping_model / self.path.rpartition("/")[2]
            if file.exists():
                names.append(file.name)
                self.wfile.write(file.read_bytes())

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        endpoint = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", endpoint)
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        yield names
        server.shutdown()
        thread.join()


def test_only_the_converted_model_is_kept(downloaded, output):
    prepare.from_hub("someone/looping_model", "main", output)
    assert downloaded == ["config.json", "spiece.model", "model.safetensors"]
    assert Manifest.read(output).name == "someone/looping_model"
    assert {path.name for path in output.iterdir()} == {
        "config.json",
        "model.bin",
        "shared_vocabulary.json",
        "spiece.model",
        "tarry.json",
    }


def test_another_family_is_refused_before_its_weights_are_downloaded(
    downloaded, looping_model, output
):
    (looping_model / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(UnsupportedModelError, match="'bert'"):
        prepare.from_hub("someone/looping_model", "main", output)
    assert downloaded == ["config.json"]


def test_a_full_disk_is_noticed_before_the_weights_are_downloaded(downloaded, output, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    with pytest.raises(DiskFullError, match="needs 3 MB and 1 MB is free"):
        prepare.from_hub("someone/looping_model", "main", output)
    assert "model.safetensors" not in downloaded


@pytest.mark.usefixtures("downloaded")
def test_a_missing_model_and_a_missing_file_are_told_apart(looping_model, output):
    with pytest.raises(UnsupportedModelError, match="no such model on the hub"):
        prepare.from_hub("someone/else", "main", output)

    (looping_model / "model.safetensors").unlink()
    with pytest.raises(UnsupportedModelError, match=r"it has no model\.safetensors"):
        prepare.from_hub("someone/looping_model", "main", output)


def test_a_converted_model_is_only_downloaded(
    downloaded, looping_model, looping_model_folder, tmp_path
):
    shutil.rmtree(looping_model)
    shutil.copytree(looping_model_folder, looping_model)
    (output := tmp_path / "downloaded").mkdir()
    prepare.from_hub("someone/looping_model", "main", output)
    assert downloaded[-1] == "model.bin"
    assert {path.name for path in output.iterdir()} == {
        path.name for path in looping_model.iterdir()
    }


def test_the_need_for_the_converter_is_known_before_the_weights(downloaded, looping_model, output):
    (looping_model / "model.safetensors").rename(looping_model / "pytorch_model.bin")
    with pytest.raises(ConverterNeededError):
        prepare.from_hub("someone/looping_model", "main", output)
    assert "pytorch_model.bin" not in downloaded


def test_madlad_is_refused_before_its_weights_are_downloaded(downloaded, looping_model, output):
    (looping_model / "model.bin").write_bytes(b"weights")
    (looping_model / "shared_vocabulary.json").write_text('["<unk>", "<2de>", "<2fr>"]')
    with pytest.raises(UnsupportedModelError, match="MADLAD"):
        prepare.from_hub("someone/looping_model", "main", output)
    assert "model.bin" not in downloaded


def test_a_group_of_sources_is_refused_before_the_converter(downloaded, looping_model, output):
    (looping_model / "config.json").write_text('{"model_type": "marian"}')
    (looping_model / "tokenizer_config.json").write_text('{"source_lang": "gem"}')
    with pytest.raises(UnsupportedModelError, match="gem is a group"):
        prepare.from_hub("someone/looping_model", "main", output)
    assert downloaded == ["config.json", "tokenizer_config.json"]


def test_a_socks_proxy_is_respelled_or_refused_with_a_remedy(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks://127.0.0.1:1080")
    monkeypatch.setattr(hub, "find_spec", lambda _: object())
    hub.set_up_proxies()
    assert os.environ["ALL_PROXY"] == "socks5://127.0.0.1:1080"

    monkeypatch.setattr(hub, "find_spec", lambda _: None)
    with pytest.raises(DownloadError, match=r"ALL_PROXY names a SOCKS proxy.* remove"):
        hub.set_up_proxies()
