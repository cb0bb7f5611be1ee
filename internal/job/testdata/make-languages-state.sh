#!/usr/bin/env bash
# Has a released tarry run a job that has no source over an English and a French file, and packs
# the job for upgrade_test.go. The release gave the line "Chat" one translation in both.
#
#   bash make-languages-state.sh TARRY languages-state-1.zip
#
# languages-state-1.zip was written by the release c81d87d, and is never made again.
set -euo pipefail
tarry=$(realpath "$1")
archive=$(realpath "$2")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The engine marks each translation as an old one, and with its source.
cat >engine.py <<'END'
import json, sys

pairs = [{"source": source, "target": "de"} for source in ("en", "fr")]
print(json.dumps({"ready": {"slots": 1, "models": [{"name": "quick", "pairs": pairs}]}}), flush=True)
for line in sys.stdin:
    if batch := json.loads(line).get("batch"):
        for i, item in enumerate(batch["items"]):
            text = f"Old {item['source']}: {item['text']}"
            print(json.dumps({"result": {"batch": batch["id"], "item": i, "text": text}}), flush=True)
END

echo 'jobs: [{name: docs, input: in, output: "{target}", targets: [de], overlap: prefer-old}]' >tarry.yaml
mkdir in
printf 'The train to the coast leaves at noon, and all who want to come with us have to be there.\n\nChat\n' >in/english
printf 'Le train pour la côte part à midi, et tous ceux qui veulent venir avec nous doivent être là.\n\nChat\n' >in/french
printf 'Nous avons acheté du pain et des fromages pour le repas de ce soir avec les enfants.\n' >in/other
"$tarry" jobs run docs --config=tarry.yaml --state-dir=state --engine='python3 engine.py'

python3 -m zipfile -c "$archive" in de state
