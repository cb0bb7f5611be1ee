# Keeps German and French copies of a folder up to date: what has changed on weekdays, and
# everything again, with more care, at the weekend.
#
#   tarry check --config examples/weekly.yaml
#   tarry simulate --config examples/weekly.yaml
#   tarry jobs run docs --config examples/weekly.yaml
#   tarry serve --config examples/weekly.yaml
models:
  - google-t5/t5-small
  - {name: careful, from: google-t5/t5-small, beam: 4} # a beam runs on CTranslate2, which needs Python
jobs:
  - name: docs
    input: ./docs/en
    output: ./docs/{target}
    source: en
    targets: [de, fr]
    edits: learn
    # A full run outlasts its interval. See what "tarry simulate --policy prefer-new" makes of that.
    overlap: prefer-old
    schedules:
      - {mode: incremental, cron: "0 */3 * * 1-5", takes: 2h}
      - {mode: full, cron: "0 */3 * * 6,0", takes: 7h, model: careful}
