import io
import json

from tarry_engine import protocol
from tarry_engine.protocol import Batch, Cancel, Item, Notice, Pair, Result


def test_absent_fields_are_zero():
    lines = [b'{"batch":{"model":"m","items":[{"source":"en","target":"de"}]}}', b'{"cancel":{}}']
    batch = Batch(0, "m", urgent=False, items=[Item(Pair("en", "de"), "")])
    assert list(protocol.read(lines)) == [batch, Cancel(0, 0)]


def test_unknown_keys_and_messages_are_ignored():
    lines = [b'{"later":{}}', b'{"cancel":{"batch":7,"item":2,"why":"x"},"also":1}']
    assert list(protocol.read(lines)) == [Cancel(7, 2)]


def test_a_result_is_one_line_of_utf8():
    output = io.BytesIO()
    protocol.Writer(output).result(7, 0, Result(text="Grüße\n", warnings=(Notice("c", "w"),)))
    line = output.getvalue()
    assert line.count(b"\n") == 1
    assert json.loads(line.decode("utf-8")) == {
        "result": {
            "batch": 7,
            "item": 0,
            "text": "Grüße\n",
            "warnings": ["w"],
            "warningCodes": ["c"],
        }
    }
