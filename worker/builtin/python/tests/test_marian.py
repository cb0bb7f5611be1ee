import json

import pytest

from tarry_engine import marian
from tarry_engine.errors import UnsupportedModelError
from tarry_engine.files import Files
from tarry_engine.manifest import Prompt
from tarry_engine.protocol import Pair


@pytest.mark.parametrize(
    ("name", "card", "sources"),
    [
        ("opus-mt-gem-en", "* source language(s): deu nob_Hebr\n", ["gem", "deu", "nob-Hebr"]),
        ("opus-mt-mul-en-ct2", "# mul\n- Source Language(s): fin sla\n", ["mul", "fin"]),
        ("opus-mt-ROMANCE-en", "* source languages: fr,pt_BR\n", ["fr", "pt-BR"]),
        ("opus-mt-de-en", "* source languages: fr\n", ["de"]),
    ],
)
def test_a_group_of_sources_is_spelled_out_from_the_card(tmp_path, name, card, sources):
    (tmp_path / "README.md").write_text(card)
    assert list(marian.prompts(Files(tmp_path), name, [])) == [Pair(s, "en") for s in sources]


@pytest.mark.parametrize("group", ["mul", "gem", "ROMANCE"])
def test_a_group_that_nothing_spells_out_is_refused_with_a_remedy(tmp_path, group):
    with pytest.raises(UnsupportedModelError, match=f"{group} is a group .* set source_lang"):
        marian.prompts(Files(tmp_path), f"opus-mt-{group}-en", [])

    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"source_lang": "es+fr"}))
    assert marian.sources(Files(tmp_path), f"opus-mt-{group}-en") == ["es", "fr"]


def test_a_group_of_targets_needs_its_tokens(tmp_path):
    with pytest.raises(UnsupportedModelError, match="does not name its languages"):
        marian.prompts(Files(tmp_path), "opus-mt-en-roa", [])

    assert marian.prompts(Files(tmp_path), "opus-mt-en-roa", [">>por<<", ">>pob<<"]) == {
        Pair("en", "por"): Prompt([">>por<<"]),
        Pair("en", "pob"): Prompt([">>pob<<"]),
    }
