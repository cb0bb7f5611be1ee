# Keeps a product's guide and strings translated, and learns from corrections.
# docs/localize.md walks through it.
#
#   tarry jobs run product --config tarry.yaml
jobs:
  - name: product
    input: ./en
    output: ./{target}
    source: en
    targets: [de, fr]
    glossary: ./glossary.csv
    edits: learn
    overlap: prefer-old
    schedules:
      - {mode: incremental, every: 10m}
