#!/usr/bin/env bash
# Has a released tarry write a job's state, and packs it with the job's configuration, inputs
# and outputs for released_test.go. An archive is never made again, since it stands for what
# users have stored. A release that changes the format adds another.
#
#   bash make-job-state.sh TARRY job-state-1.zip
#
# job-state-1.zip was written by the release c81d87d.
set -euo pipefail
tarry=$(realpath "$1")
archive=$(realpath "$2")

# The history holds whole paths, so the folder has a name that is the same on every machine.
work=/tmp/tarry-job
mkdir "$work"
trap 'rm -rf "$work"' EXIT
cd "$work"

# The engine marks each translation, so that a test can tell a remembered one from a new one.
cat >engine.py <<'END'
import json, os, signal, sys

pairs = [{"source": "en", "target": target} for target in ("de", "fr")]
print(json.dumps({"ready": {"slots": 1, "models": [{"name": "m", "pairs": pairs}]}}), flush=True)
for line in sys.stdin:
    if batch := json.loads(line).get("batch"):
        if "--kill-tarry" in sys.argv:
            os.kill(os.getppid(), signal.SIGKILL)
            break
        for i, item in enumerate(batch["items"]):
            text = {"de": "Alt: ", "fr": "Ancien: "}[item["target"]] + item["text"]
            print(json.dumps({"result": {"batch": batch["id"], "item": i, "text": text}}), flush=True)
END
engine='python3 engine.py'

cat >tarry.yaml <<'END'
jobs:
  - name: docs
    input: en
    output: "{target}"
    source: en
    targets: [de, fr]
    overlap: prefer-new
    schedules:
      - {mode: full, every: 3h, takes: 7h}
END
tarry_jobs() { "$tarry" jobs --config=tarry.yaml "$@"; }

# A server stores the time that the schedule counts from.
mkdir -p en/guide de
timeout --foreground 60 "$tarry" serve --config=tarry.yaml --listen=127.0.0.1:0 --http=off \
	--engine="$engine" 2>serve.log &
server=$!
until grep -qs '"serving"' serve.log; do sleep 0.1; done
address=$(grep '"serving"' serve.log | grep -o '127.0.0.1:[0-9]*')
until grep -qs nextTrigger scheduled.json; do tarry_jobs list --server="$address" --json >scheduled.json; done
kill "$server"
wait "$server"

# Run 1 finds a file that it did not write, and run 2 replaces that.
echo 'Good morning. The café opens at 9:30.' >en/hello.txt
printf '# Setup\n\nRun `make` and read [the manual](https://example.com/manual).\n' >en/guide/setup.md
echo 'This page is out of date.' >en/old.txt
echo 'Von Hand geschrieben.' >de/hello.txt
tarry_jobs run docs --engine="$engine" || true
tarry_jobs run docs --engine="$engine" --mode=full --force

# Run 3 deletes outputs and writes new ones.
rm en/old.txt
echo '<p>See you <b>soon</b>.</p>' >en/bye.html
tarry_jobs run docs --engine="$engine"
tarry_jobs pause docs

# Run 4 is killed, so the state still has it as running.
echo 'Never translated.' >en/unfinished.txt
tarry_jobs run docs --engine="$engine --kill-tarry" || true
rm en/unfinished.txt

# The release reports on a copy, because opening the state ends run 4.
cp -r .tarry-state copy
tarry_jobs history docs --state-dir=copy --json >history.json
tarry_jobs list --state-dir=copy --json >list.json

python3 -m zipfile -c "$archive" tarry.yaml en de fr .tarry-state ./*.json
