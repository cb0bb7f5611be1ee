"""Uses DeepL's Python client against a server whose engine answers in upper case.

Usage: deepl_client.py URL KEY. It fails if any answer is wrong.
"""

import io
import sys

import deepl
from deepl.api_data import MultilingualGlossaryDictionaryEntries


def check_texts(client: deepl.DeepLClient) -> None:
    """Translate texts, with detection, tags and options."""
    results = client.translate_text(
        ["Where is the railway station?", "Wo ist der Bahnhof, bitte?"], target_lang="EN-US"
    )
    assert isinstance(results, list)
    assert [(r.text, r.detected_source_lang, r.billed_characters) for r in results] == [
        ("Where is the railway station?", "EN", 29),
        ("WO IST DER BAHNHOF, BITTE?", "DE", 26),
    ]
    xml = client.translate_text(
        "<p>Press <key>Esc</key> to\nstop &amp; go</p>",
        source_lang="EN",
        target_lang="DE",
        tag_handling="xml",
        ignore_tags=["key"],
        outline_detection=False,
        splitting_tags="p",
        split_sentences=deepl.SplitSentences.NO_NEWLINES,
        formality=deepl.Formality.PREFER_MORE,
    )
    assert str(xml) == "<p>PRESS <key>Esc</key> TO\nSTOP &amp; GO</p>"
    html = client.translate_text(
        "<p>a <b>small</b> house</p>",
        source_lang="EN",
        target_lang="DE",
        tag_handling="html",
        preserve_formatting=True,
    )
    assert str(html) == "<p>a <b>SMALL</b> HOUSE</p>"
    refusal = ""
    try:
        client.translate_text("Hello.", target_lang="DE", formality=deepl.Formality.MORE)
    except deepl.DeepLException as error:
        refusal = str(error)
    assert "formality=more" in refusal


def check_account(client: deepl.DeepLClient) -> None:
    """List the languages, and read the usage."""
    assert [each.code for each in client.get_source_languages()] == ["DE", "EN"]
    assert {"DE", "EN-GB", "EN-US"} <= {each.code for each in client.get_target_languages()}
    assert ("en", "de") in [(p.source_lang, p.target_lang) for p in client.get_glossary_languages()]
    usage = client.get_usage()
    assert usage.character.count
    assert not usage.any_limit_reached


def check_glossary_and_document(client: deepl.DeepLClient) -> None:
    """Use a glossary of version 2 on a text and on a document."""
    glossary = client.create_glossary("Shop", "EN", "DE", {"cart": "Körbchen"})
    assert client.get_glossary_entries(glossary) == {"cart": "Körbchen"}
    assert glossary.glossary_id in [g.glossary_id for g in client.list_glossaries()]
    assert str(client.translate_text_with_glossary("My cart is full.", glossary)) == (
        "MY Körbchen IS FULL."
    )
    output = io.BytesIO()
    status = client.translate_document(
        "My cart is full.\n",
        output,
        filename="a.txt",
        source_lang="EN",
        target_lang="DE",
        glossary=glossary,
    )
    assert (output.getvalue().decode(), status.billed_characters) == ("MY Körbchen IS FULL.\n", 16)
    client.delete_glossary(glossary)
    try:
        client.get_glossary(glossary.glossary_id)
    except deepl.GlossaryNotFoundException:
        return
    raise AssertionError("the glossary was not deleted")


def check_multilingual_glossary(client: deepl.DeepLClient) -> None:
    """Edit and use a glossary of version 3."""
    entries = MultilingualGlossaryDictionaryEntries
    glossary = client.create_multilingual_glossary("Shop", [entries("EN", "DE", {"cart": "Korb"})])
    client.update_multilingual_glossary_dictionary(glossary, entries("EN", "DE", {"till": "Kasse"}))
    client.replace_multilingual_glossary_dictionary(glossary, entries("DE", "EN", {"Korb": "cart"}))
    renamed = client.update_multilingual_glossary_name(glossary, "Store")
    assert (renamed.name, [d.entry_count for d in renamed.dictionaries]) == ("Store", [2, 1])
    stored = client.get_multilingual_glossary_entries(glossary, "EN", "DE")
    assert str(stored.dictionaries[0].entries) == "cart\tKorb\ntill\tKasse"
    result = client.translate_text(
        "Mein Korb ist voll.", source_lang="DE", target_lang="EN-GB", glossary=renamed
    )
    assert str(result) == "MEIN cart IST VOLL."
    client.delete_multilingual_glossary_dictionary(glossary, source_lang="DE", target_lang="EN")
    assert len(client.get_multilingual_glossary(glossary.glossary_id).dictionaries) == 1
    client.delete_multilingual_glossary(glossary)
    assert glossary.glossary_id not in [
        g.glossary_id for g in client.list_multilingual_glossaries()
    ]


def main(url: str, key: str) -> None:
    """Run every check."""
    client = deepl.DeepLClient(key, server_url=url)
    check_texts(client)
    check_account(client)
    check_glossary_and_document(client)
    check_multilingual_glossary(client)


if __name__ == "__main__":
    main(*sys.argv[1:])
