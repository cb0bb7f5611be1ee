#!/usr/bin/env bash
# Like make-job-state.sh, for what format 2 added: corrections, terms, warnings, and the text
# that each output was made from. The archive is never made again.
#
#   bash make-job-state-2.sh TARRY job-state-2.zip
set -euo pipefail
tarry=$(realpath "$1")
archive=$(realpath "$2")

work=/tmp/tarry-job
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"

cat >engine.py <<'END'
import json, sys

pairs = [{"source": "en", "target": "de"}]
print(json.dumps({"ready": {"slots": 1, "models": [{"name": "m", "pairs": pairs}]}}), flush=True)
for line in sys.stdin:
    if batch := json.loads(line).get("batch"):
        for i, item in enumerate(batch["items"]):
            result = {"batch": batch["id"], "item": i, "text": "Alt: " + item["text"]}
            if "Perhaps" in item["text"]:
                result |= {"warnings": ["unsure"], "warningCodes": ["low_confidence"]}
            print(json.dumps({"result": result}), flush=True)
END
run() { "$tarry" jobs run docs --config=tarry.yaml --engine='python3 engine.py'; }

cat >tarry.yaml <<'END'
jobs:
  - name: docs
    input: en
    output: "{target}"
    source: en
    targets: [de]
    glossary: glossary.csv
    edits: learn
    overlap: prefer-old
END
printf 'en,de\nqueue,Warteschlange\n' >glossary.csv

# Run 1 has a term and a warning.
mkdir en
echo 'Good morning. Good night. Our queue is short. Perhaps it rains.' >en/hello.txt
printf 'Read [the manual](https://example.com/manual) first.\n\nSee you **soon**.\n' >en/guide.md
run

# Run 2 learns a correction, and uses an imported one.
sed -i 's/Alt: See you \*\*soon\*\*\./Bis **bald**./' de/guide.md
cat >reviewed.tmx <<'END'
<tmx><header srclang="en"/><body>
<tu><tuv xml:lang="en"><seg>Good night.</seg></tuv><tuv xml:lang="de"><seg>Gute Nacht.</seg></tuv></tu>
</body></tmx>
END
"$tarry" jobs memory import docs reviewed.tmx --config=tarry.yaml
run

"$tarry" jobs history docs --config=tarry.yaml --json >history.json
python3 -m zipfile -c "$archive" tarry.yaml glossary.csv en de .tarry-state history.json
